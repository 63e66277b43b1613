//! Comments that silence a rule on one line: `# coreplan: ignore[rule, rule]`.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use coreplan_analysis::Loaded;
use coreplan_sources::{Located, Node, Place};

use crate::finding::Finding;
use crate::policy::unknown_rule_help;
use crate::problem::Problem;
use crate::rules;

const MARK: &str = "coreplan:";
const VERB: &str = "ignore";
/// Those of Corefiles, YAML, HCL and zone files.
const OPENERS: [&str; 4] = ["#", "//", "/*", ";"];

/// One name in one comment.
pub(super) struct Ignore {
    rule: String,
    place: Place,
    /// The comment's own line or, if it stands alone, the next that holds more than a comment.
    line: Option<Place>,
    /// Whether it silenced something, or might have if every rule had run.
    pub is_needed: bool,
}

impl Ignore {
    pub fn identity(&self) -> (String, usize) {
        (self.place.file().into(), self.place.range.start)
    }

    /// What to say of it, unless this configuration needs it.
    pub fn note(&self, loaded: &Loaded) -> Option<Finding> {
        let (message, help) = match rules::find(&self.rule) {
            _ if self.is_needed => return None,
            Some(rule) => (
                format!("`{}` finds nothing here to ignore", rule.name),
                "remove it from the comment".into(),
            ),
            None if self.rule == VERB => (
                "this comment names no rule in brackets".into(),
                "write `coreplan: ignore[RULE]`".into(),
            ),
            None => (
                format!("there is no rule `{}` to ignore", self.rule),
                unknown_rule_help(&self.rule),
            ),
        };
        let rule = rules::find("unused-ignore")?;
        Problem::new(self.place.clone(), message)
            .help(help)
            .into_finding(rule.name, rule.severity, loaded)
    }
}

/// Takes out the findings that comments silence, and returns all the comments in the configuration's files.
pub(super) fn apply(loaded: &Loaded, findings: &mut Vec<Finding>) -> Vec<Ignore> {
    let mut ignores = find(loaded, findings);
    let mut lines: HashMap<(String, String), BTreeMap<usize, Vec<usize>>> = HashMap::new();
    for (index, ignore) in ignores.iter().enumerate() {
        if let Some(line) = &ignore.line {
            let starts = lines
                .entry((ignore.rule.clone(), line.file().into()))
                .or_default();
            starts.entry(line.range.start).or_default().push(index);
        }
    }
    findings.retain(|finding| {
        let place = &finding.location.place;
        let mut is_kept = true;
        let starts = lines.get(&(finding.rule.into(), place.file().into()));
        for &index in starts
            .and_then(|starts| starts.range(..=place.range.start).next_back())
            .into_iter()
            .flat_map(|line| line.1)
        {
            if ignores[index]
                .line
                .as_ref()
                .is_some_and(|line| place.range.start <= line.range.end)
            {
                (ignores[index].is_needed, is_kept) = (true, false);
            }
        }
        is_kept
    });
    if !loaded.may_start() {
        for ignore in ignores.iter_mut() {
            ignore.is_needed |= rules::find(&ignore.rule).is_some();
        }
    }
    ignores
}

/// What CoreDNS reads is searched first, since its lines may all stand in one line of the file.
fn find(loaded: &Loaded, findings: &[Finding]) -> Vec<Ignore> {
    let configuration = &loaded.configuration;
    let read: Vec<Located> = loaded
        .servers
        .sources
        .iter()
        .map(|(id, _)| loaded.located(id).clone())
        .collect();
    let objects = configuration
        .workload
        .iter()
        .map(|workload| &workload.object)
        .chain(&configuration.config_map);
    let objects = objects.chain(&configuration.custom).map(Node::place);
    let found = findings
        .iter()
        .map(|finding| finding.location.place.clone());
    let places = read
        .iter()
        .map(|text| text.place(0..0))
        .chain(objects)
        .chain(found);
    let mut names = HashSet::new();
    let places = places
        .filter(|place| names.insert(place.file().to_string()) && place.content().contains(MARK));
    let files: Vec<Located> = places
        .map(|place| Located::file(place.file(), place.content().into()))
        .collect();
    let mut seen = HashSet::new();
    read.iter()
        .chain(&files)
        .flat_map(scan)
        .filter(|ignore| seen.insert(ignore.identity()))
        .collect()
}

fn scan(text: &Located) -> Vec<Ignore> {
    let content = text.content();
    if !content.contains(MARK) {
        return Vec::new();
    }
    let mut ignores = Vec::<Ignore>::new();
    let mut waiting = 0;
    let mut start = 0;
    for line in content.split_inclusive('\n') {
        ignores.extend(names(line).into_iter().map(|name| Ignore {
            place: text.place(start + name.start..start + name.end),
            rule: line[name].into(),
            line: None,
            is_needed: false,
        }));
        let code = line.trim_start_matches('\u{feff}').trim();
        if waiting < ignores.len()
            && !code.is_empty()
            && !OPENERS.iter().any(|opener| code.starts_with(opener))
        {
            let place = text.place(start..start + line.trim_end().len());
            for ignore in ignores[waiting..].iter_mut() {
                ignore.line = Some(place.clone());
            }
            waiting = ignores.len();
        }
        start += line.len();
    }
    ignores
}

/// The names between the brackets of each such comment on a line. Without brackets, the verb stands for them.
fn names(line: &str) -> Vec<Range<usize>> {
    let list = |(at, _): (usize, &str)| {
        OPENERS
            .iter()
            .find(|opener| line[..at].trim_end().ends_with(**opener))?;
        let verb = line[at + MARK.len()..].trim_start();
        let Some(rest) = verb.strip_prefix(VERB)?.trim_start().strip_prefix('[') else {
            return Some((line.len() - verb.len(), VERB));
        };
        let length = rest
            .find([']', ':'])
            .filter(|end| rest[*end..].starts_with(']'))?;
        // One that ends at a written `\n` belongs to a quoted text, and not to the line of the file.
        (!rest.contains("\\n")).then(|| (line.len() - rest.len(), &rest[..length]))
    };
    let mut names = Vec::new();
    for (mut at, list) in line.match_indices(MARK).filter_map(list) {
        for name in list.split([',', ' ', '\t']) {
            names.extend((!name.is_empty()).then_some(at..at + name.len()));
            at += name.len() + 1;
        }
    }
    names
}
