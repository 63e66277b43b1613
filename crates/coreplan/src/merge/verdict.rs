//! What is wrong with a merged configuration, said at the overlay's line where it has one.

use std::collections::{HashMap, HashSet};

use coreplan_analysis::{Loaded, Location, refusal_to_start};
use coreplan_lint::RuleId;
use coreplan_sources::{Error, Located};
use coreplan_syntax::Grade;
use coreplan_syntax::edit::{line_end, line_start};

use super::line::Line;
use super::overlay::Overlay;
use super::plan::Target;
use crate::check::{Finding, Severity};

/// The overlays' lines, by their words.
pub(super) struct Origins<'a> {
    lines: HashMap<Vec<&'a str>, &'a Line>,
    names: HashSet<&'a str>,
}

impl<'a> Origins<'a> {
    pub fn new(overlays: &'a [Overlay]) -> Self {
        let mut origins = Self {
            lines: HashMap::new(),
            names: HashSet::new(),
        };
        let mut pending: Vec<&Line> = overlays.iter().flat_map(Overlay::lines).collect();
        while let Some(line) = pending.pop() {
            let words = line
                .written
                .iter()
                .flat_map(|word| word.split_whitespace())
                .collect();
            origins.lines.entry(words).or_insert(line);
            origins.names.insert(line.name());
            pending.extend(line.kept());
        }
        origins
    }

    /// The words of a line of text, up to its brace or comment.
    pub fn words(text: &str) -> Vec<&str> {
        text.split_whitespace()
            .take_while(|word| *word != "{" && !word.starts_with('#'))
            .collect()
    }

    pub fn has_plugin(&self, name: &str) -> bool {
        self.names.contains(name)
    }

    /// The overlay's line that a line of the result came from.
    pub fn line(&self, text: &str) -> Option<&'a Line> {
        let lines: &HashMap<Vec<&str>, &Line> = &self.lines;
        lines.get(&Self::words(text)).copied()
    }

    fn location(&self, text: &str) -> Option<Location> {
        Some(Location::new(self.line(text)?.place.clone()))
    }
}

pub(super) fn require_start(
    base: &Loaded,
    result: &Loaded,
    overlays: &[Overlay],
) -> Result<(), Error> {
    if result.servers.blocks.is_empty() && !base.servers.blocks.is_empty() {
        return Err(Error::new("the result would have no server block")
            .with_help("keep one, or delete the file")
            .refusal());
    }
    let Some(fatal) = result
        .servers
        .diagnostics
        .iter()
        .find(|diagnostic| diagnostic.grade == Grade::Fatal)
    else {
        return Ok(());
    };
    let origin = Target::at(result, fatal.span)
        .and_then(|target| Origins::new(overlays).location(target.first_line()));
    let place = origin.unwrap_or_else(|| result.location(fatal.span));
    let what = if base.may_start() {
        "the result would not start"
    } else {
        "neither the base nor the result would start"
    };
    Err(refusal_to_start(what, &place, fatal))
}

/// The findings that deserve a warning. What was not checked may stop the server too.
fn grave_findings(loaded: &Loaded) -> Vec<Finding> {
    let mut findings = coreplan_lint::findings(loaded);
    findings
        .retain(|finding| finding.severity > Severity::Note || finding.rule == RuleId::Unchecked);
    findings
}

/// The same configuration with each text as a file of its own, so that a finding's place has the words that it is about.
///
/// In the user's files, a new line is placed at the point where it was inserted.
fn flattened(loaded: &Loaded) -> Loaded {
    let prepare = &loaded.configuration.container.prepare;
    let files = loaded.servers.sources.iter().map(|(_, source)| {
        let text = Located::file(&source.path, source.text.content.clone());
        (source.path.clone(), prepare(text))
    });
    Loaded::new(loaded.configuration.with_files(files))
}

/// A warning for each finding that `result` has and `base` does not.
pub(super) fn new_findings(base: &Loaded, result: &Loaded, overlays: &[Overlay]) -> Vec<String> {
    let flat = flattened(result);
    let found = grave_findings(&flat);
    if found.is_empty() {
        return Vec::new();
    }
    let known: HashSet<_> = grave_findings(&flattened(base))
        .iter()
        .map(Finding::identity)
        .collect();
    let origins = Origins::new(overlays);
    let mut warnings = Vec::new();
    for finding in found
        .into_iter()
        .filter(|finding| !known.contains(&finding.identity()))
    {
        let place = &finding.location.place;
        let content = place.content();
        let start = place.range.start;
        let location =
            origins.location(&content[line_start(content, start)..line_end(content, start)]);
        let location = location.unwrap_or_else(|| {
            match result.configuration.container.located(place.file()) {
                Some(text) if text.content() == content => {
                    Location::new(text.place(place.range.clone()))
                }
                _ => finding.location.clone(),
            }
        });
        warnings.push(format!(
            "{location}: in the result, {} [{}]",
            finding.message, finding.rule
        ));
    }
    warnings
}
