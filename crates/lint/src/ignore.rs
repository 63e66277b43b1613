//! Comments that silence a rule on one line: `# coreplan: ignore[rule, rule]`.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use coreplan_analysis::Loaded;
use coreplan_sources::{Located, Node, Place};

use crate::finding::Finding;
use crate::policy::unknown_rule_help;
use crate::problem::Problem;
use crate::rules::RuleId;

const MARK: &str = "coreplan:";
const VERB: &str = "ignore";
/// The marks that start a comment in Corefiles, YAML, HCL and zone files.
const OPENERS: [&str; 4] = ["#", "//", "/*", ";"];

/// One name in one comment.
pub(crate) struct Ignore {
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

    /// The note that the comment gets if no configuration needs it.
    pub fn note(&self, loaded: &Loaded) -> Option<Finding> {
        if self.is_needed {
            return None;
        }
        let (message, help) = match RuleId::from_name(&self.rule) {
            Some(rule) => (
                format!("`{rule}` finds nothing here to ignore"),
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
        Problem::new(self.place.clone(), message)
            .help(help)
            .into_finding(RuleId::UnusedIgnore, loaded)
    }
}

/// Takes out the findings that comments silence, and returns all the comments in the configuration's files.
pub(super) fn apply(loaded: &Loaded, findings: &mut Vec<Finding>) -> Vec<Ignore> {
    let mut ignores = find(loaded, findings);
    // For each rule and file, the comments are listed by the start of the line that they cover.
    let mut covering: HashMap<(RuleId, String), BTreeMap<usize, Vec<usize>>> = HashMap::new();
    for (index, ignore) in ignores.iter_mut().enumerate() {
        let Some(rule) = RuleId::from_name(&ignore.rule) else {
            continue;
        };
        // Most rules do not run on a Corefile that fails to load, so the comment may yet be needed.
        ignore.is_needed = !loaded.may_start();
        if let Some(line) = &ignore.line {
            let lines = covering.entry((rule, line.file().into())).or_default();
            lines.entry(line.range.start).or_default().push(index);
        }
    }
    findings.retain(|finding| {
        let place = &finding.location.place;
        let lines = covering.get(&(finding.rule, place.file().into()));
        let nearest = lines.and_then(|lines| lines.range(..=place.range.start).next_back());
        let Some((_, indices)) = nearest else {
            return true;
        };
        let mut is_silenced = false;
        for &index in indices {
            let ignore = &mut ignores[index];
            if ignore
                .line
                .as_ref()
                .is_some_and(|line| place.range.start <= line.range.end)
            {
                ignore.is_needed = true;
                is_silenced = true;
            }
        }
        !is_silenced
    });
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
    let files: Vec<Located> = places.map(|place| place.text().clone()).collect();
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
        // A comment that ends at a written `\n` belongs to a quoted text, and not to the line of the file.
        if rest.contains("\\n") {
            return None;
        }
        Some((line.len() - rest.len(), &rest[..length]))
    };
    let mut names = Vec::new();
    for (mut at, list) in line.match_indices(MARK).filter_map(list) {
        for name in list.split([',', ' ', '\t']) {
            if !name.is_empty() {
                names.push(at..at + name.len());
            }
            at += name.len() + 1;
        }
    }
    names
}
