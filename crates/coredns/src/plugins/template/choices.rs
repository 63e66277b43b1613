//! What templates do with all the names that match their patterns.

use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

use coreplan_syntax::Span;
use regex::Regex;

use super::{RecordTemplate, Template};
use crate::Release;
use crate::dns::name;
use crate::go::regex::Pattern;
use crate::mapping::{Mapping, Match};
use crate::plugin::{Branch, Choice, Effect, Resumption};

/// The fields through which a template reads the name, or text that comes from it.
const NAME_FIELDS: [&str; 6] = ["Name", "Group", "Match", "Var", "Question", "Message"];

static OWNER_IS_NAME: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\s*\{\{\s*\.Name\s*\}\}\s"));
static TTL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^((?:\{\{[^}]*\}\}|[^ {])+ (?:IN )?)[0-9]+ "));
static ALIAS: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)\sCNAME\s+(.*\S)"));
static GROUP: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"\{\{\s*(?:\.Group\.([0-9A-Z_a-z]+)|index\s+\.Match\s+([0-9]+))\s*\}\}")
});

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

/// Templates for the same class, type and zones make one choice, since the first that matches ends the query.
pub(super) fn of(templates: &[Template], release: Release) -> Vec<Choice<'_>> {
    let mut choices: Vec<Choice> = Vec::new();
    let mut positions = HashMap::new();
    for (at, template) in templates.iter().enumerate() {
        // A condition can decline a name that matches, so its template hides no other.
        let apart = template.expressions.has_conditions().then_some(at);
        let zones: Vec<&str> = template.zones.names().collect();
        let key = (
            u16::from(template.class),
            template.record_type,
            zones,
            apart,
        );
        let position = *positions.entry(key).or_insert(choices.len());
        if position == choices.len() {
            choices.push(Choice {
                zones: Some(&template.zones),
                branches: Vec::new(),
            });
        }
        choices[position]
            .branches
            .extend(template.branches(release));
    }
    choices
}

impl Template {
    fn branches(&self, release: Release) -> Vec<Branch> {
        if self.patterns.is_empty() {
            if !self.records().any(RecordTemplate::is_computed) {
                return Vec::new();
            }
            let every_name = Pattern::new("^.*$", release).expect("the pattern is valid");
            return vec![self.branch(&every_name, "^.*$", self.span)];
        }
        let known = self.patterns.iter().filter_map(|pattern| {
            let regex = pattern.regex.as_ref().ok()?;
            Some(self.branch(regex, &pattern.word.text, pattern.word.span))
        });
        known.collect()
    }

    fn branch(&self, pattern: &Pattern, written: &str, span: Span) -> Branch {
        let test = Match::Regex(pattern.clone(), written.into());
        let targets: Vec<&str> = self
            .alias_targets()
            .filter(|target| target.contains("{{"))
            .collect();
        let mut branch = match targets[..] {
            [] => Branch::new(test, span, Effect::Answers),
            [target] if let Some(to) = with_numbered_groups(target, pattern) => {
                Branch::implied(Mapping::implied(test, to, span), Resumption::Server)
            }
            _ => Branch::new(
                test,
                span,
                Effect::Unknown("a CNAME target that a template computes"),
            ),
        };
        let computed = self.records().filter(|record| record.is_computed());
        branch.records = computed
            .map(|record| (record.essence(), record.word.span))
            .collect();
        if !branch.records.is_empty() {
            let groups = groups_read(&branch.records, pattern);
            branch.inputs = Some(Mapping::implied(branch.test.clone(), groups, span));
        }
        branch
    }

    /// The targets of the answer's CNAME records, as they are written.
    fn alias_targets(&self) -> impl Iterator<Item = &str> {
        self.answer
            .iter()
            .filter_map(|record| Some(ALIAS.captures(&record.word.text)?.get(1)?.as_str()))
    }

    pub(super) fn may_look_up(&self, zone: &str) -> bool {
        self.alias_targets()
            .any(|target| target.contains("{{") || name::is_in(&name::normalize(target), zone))
    }
}

impl RecordTemplate {
    /// Its text without its TTL, and without the spaces that mean nothing.
    fn essence(&self) -> String {
        let words: Vec<&str> = self.word.text.split_whitespace().collect();
        let text = words.join(" ").replace("{{ ", "{{").replace(" }}", "}}");
        TTL.replace(&text, "$1").into()
    }

    /// Whether it takes more from the name than its own owner.
    fn is_computed(&self) -> bool {
        let text = &self.word.text;
        let rest = OWNER_IS_NAME
            .find(text)
            .map_or(&text[..], |owner| &text[owner.end()..]);
        rest.contains("{{") && NAME_FIELDS.iter().any(|field| rest.contains(field))
    }
}

/// `target` as a `rewrite` rule would write it, if it is only groups and fixed text, and ends in fixed text.
fn with_numbered_groups(target: &str, pattern: &Pattern) -> Option<String> {
    let mut text = String::new();
    let mut end = 0;
    for found in GROUP.captures_iter(target) {
        let number = match found.get(1) {
            Some(key) => {
                let mut named = pattern.named_groups().iter();
                named.rfind(|(name, _)| name == key.as_str())?.1
            }
            None => found[2]
                .parse()
                .ok()
                .filter(|number| *number <= pattern.groups())?,
        };
        let action = found.get_match();
        text += &format!("{}{{{number}}}", &target[end..action.start()]);
        end = action.end();
    }
    text += &target[end..];
    let is_plain =
        end < target.len() && !text.contains("{{") && !text.contains(char::is_whitespace);
    is_plain.then(|| name::normalize(&text))
}

/// The groups that `records` may read, each as its key and then as a `rewrite` rule would write it.
fn groups_read(records: &[(String, Span)], pattern: &Pattern) -> String {
    let text: String = records.iter().map(|(text, _)| text.as_str()).collect();
    let rest = GROUP.replace_all(&text, "");
    let reads_any = ["Group", "Match", "Var", "Regex"]
        .iter()
        .any(|field| rest.contains(field));
    let is_read = |key: &str| {
        let mut keys = GROUP
            .captures_iter(&text)
            .filter_map(|found| found.get(1).or(found.get(2)));
        reads_any || keys.any(|read| read.as_str() == key)
    };
    let numbered = (0..=pattern.groups()).map(|number| (number.to_string(), number));
    let groups: BTreeMap<String, usize> = numbered
        .chain(pattern.named_groups().iter().cloned())
        .collect();
    let read = groups.iter().filter(|(key, _)| is_read(key));
    read.map(|(key, number)| format!("{key}={{{number}}} "))
        .collect()
}
