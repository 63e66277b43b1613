//! What is wrong with a merged configuration, said at the overlay's line where it has one.

use std::collections::{HashMap, HashSet};

use coreplan_analysis::{Loaded, Location};
use coreplan_lint::RuleId;
use coreplan_sources::{Error, Located};
use coreplan_syntax::Grade;
use coreplan_syntax::edit::line_end;

use super::line::Line;
use super::overlay::Overlay;
use crate::check::{Finding, Severity};

/// The overlays' lines, by their words.
struct Origins<'a>(HashMap<Vec<&'a str>, &'a Line>);

impl<'a> Origins<'a> {
    fn new(overlays: &'a [Overlay]) -> Self {
        let mut lines: Vec<&Line> = overlays
            .iter()
            .flat_map(|overlay| overlay.loose.iter().chain(&overlay.blocks))
            .collect();
        let mut by_words = HashMap::new();
        while let Some(line) = lines.pop() {
            by_words
                .entry(
                    line.written
                        .iter()
                        .flat_map(|word| word.split_whitespace())
                        .collect(),
                )
                .or_insert(line);
            lines.extend(line.kept());
        }
        Self(by_words)
    }

    fn of(&self, text: &str) -> Option<Location> {
        let words: Vec<&str> = text
            .split_whitespace()
            .take_while(|word| *word != "{" && !word.starts_with('#'))
            .collect();
        let lines: &HashMap<Vec<&str>, &Line> = &self.0;
        lines
            .get(&words)
            .map(|line| Location::new(line.place.clone()))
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
    let text = result
        .node(fatal.span)
        .map(|(tree, node)| (tree.content(), node.range.start));
    let origin = text
        .and_then(|(content, at)| Origins::new(overlays).of(&content[at..line_end(content, at)]));
    let place = origin.unwrap_or_else(|| result.location(fatal.span));
    let what = if base.may_start() {
        "the result would not start"
    } else {
        "neither the base nor the result would start"
    };
    let error = Error::new(format!("{what}: {place}: {}", fatal.message));
    Err(error
        .with_help(
            fatal
                .help
                .as_deref()
                .unwrap_or("`coreplan check` shows every error"),
        )
        .refusal())
}

/// What was not checked may stop the server too.
fn grave(loaded: &Loaded) -> impl Iterator<Item = Finding> {
    coreplan_lint::findings(loaded)
        .into_iter()
        .filter(|finding| finding.severity > Severity::Note || finding.rule == RuleId::Unchecked)
}

pub(super) fn new_findings(base: &Loaded, result: &Loaded, overlays: &[Overlay]) -> Vec<String> {
    let known: HashSet<_> = grave(base)
        .map(|finding| (finding.rule, finding.message))
        .collect();
    let new: Vec<_> = grave(result)
        .filter(|finding| !known.contains(&(finding.rule, finding.message.clone())))
        .collect();
    if new.is_empty() {
        return Vec::new();
    }
    // A new line is placed where it was inserted. To find its text, the merged texts are read as files of their own.
    let texts = || {
        result
            .servers
            .sources
            .iter()
            .map(|(_, source)| (source.path.as_str(), &*source.text.content))
    };
    let prepare = &result.configuration.container.prepare;
    let files =
        texts().map(|(path, text)| (path.to_string(), prepare(Located::file(path, text.into()))));
    let lines: HashMap<&str, Vec<&str>> = texts()
        .map(|(path, text)| (path, text.lines().collect()))
        .collect();
    let origins = Origins::new(overlays);
    let mut places = HashMap::<_, Vec<_>>::new();
    for finding in Vec::from_iter(grave(&Loaded::new(result.configuration.with_files(files))))
        .into_iter()
        .rev()
    {
        let text = lines
            .get(finding.location.file.as_str())
            .and_then(|lines| lines.get(finding.location.line - 1));
        places
            .entry((finding.rule, finding.message))
            .or_default()
            .push(text.and_then(|text| origins.of(text)));
    }
    let warn = |Finding {
                    rule,
                    message,
                    location,
                    ..
                }| {
        let origin = places
            .get_mut(&(rule, String::clone(&message)))
            .and_then(Vec::pop)
            .flatten();
        format!(
            "{}: in the result, {message} [{rule}]",
            origin.unwrap_or(location)
        )
    };
    new.into_iter().map(warn).collect()
}
