use std::collections::HashSet;
use std::net::IpAddr;

use coreplan_analysis::Loaded;
use coreplan_coredns::plugins;
use coreplan_coredns::spec::PluginSpec;
use coreplan_sources::yaml::Style;
use coreplan_sources::{Node, Value};
use coreplan_syntax::{edit, path};

use super::{Check, Rule};
use crate::finding::Severity;
use crate::problem::Problem;

pub const RULE: Rule = Rule {
    name: "folded-yaml",
    severity: Severity::Warning,
    summary: "YAML joins lines that CoreDNS needs apart.",
    explanation: "Only a value that starts with `|` keeps its line breaks. With `>`, with quotes or with nothing, \
        YAML turns them into spaces, so CoreDNS reads the next directive as arguments, or as part of a comment.",
    cure: "Start the value with `|`.",
    example: r#"
=== {"platform": "aks"}
--- custom.yaml
kind: ConfigMap
metadata: {name: coredns-custom}
data:
  debug.override: > # fires
    log
    errors
"#,
    check: Check::Always(check),
};

/// Programs that write YAML wrap long lines about here.
const WRAPPED_AT: usize = 78;

fn check(loaded: &Loaded) -> Vec<Problem> {
    let read: HashSet<_> = loaded
        .servers
        .sources
        .iter()
        .map(|(_, source)| path::file_name(&source.path))
        .collect();
    let maps = loaded
        .configuration
        .config_map
        .iter()
        .chain(&loaded.configuration.custom);
    let entries = maps
        .filter_map(|map| map.get("data"))
        .flat_map(Node::entries);
    let files = entries.filter(|(key, _)| key.as_str().is_some_and(|name| read.contains(name)));
    let values = loaded.configuration.values.iter();
    let whole = files
        .chain(values.clone().filter_map(|values| values.entry("corefile")))
        .map(|entry| (entry, None));
    let listed = values
        .flat_map(|values| values.items_at("servers"))
        .flat_map(|server| server.items_at("plugins"));
    let options = listed.filter_map(|plugin| {
        Some((
            plugin.entry("configBlock")?,
            plugin.str_at("name").and_then(plugins::find),
        ))
    });
    let problems = whole.chain(options).filter_map(|((key, value), owner)| {
        let word = joined(value, owner)?;
        let message = format!(
            "YAML folds the lines of this value, so `{word}` lands on the end of the line above it"
        );
        Some(Problem::new(key, message).help(format!(
            "write `{}: |`, with the lines below it",
            key.as_str()?
        )))
    });
    problems.collect()
}

/// The first word of the first line that should not have been joined to the one above. The lines are options, if
/// they have an `owner`.
fn joined<'a>(value: &'a Node, owner: Option<&PluginSpec>) -> Option<&'a str> {
    let (Value::Scalar(_, style), content) = (&value.value, value.source.content()) else {
        return None;
    };
    let written = content.get(value.range.clone())?;
    let lines: Vec<&str> = match style {
        Style::Literal => return None,
        Style::DoubleQuoted if written.contains("\\n") => return None,
        Style::Folded if written.starts_with('>') => written.lines().skip(1).collect(),
        Style::Folded => content[edit::line_start(content, value.range.start)..value.range.end]
            .lines()
            .collect(),
        _ => written
            .trim_matches(['"', '\''])
            .lines()
            .map(str::trim)
            .collect(),
    };
    // A folded value keeps the breaks around a line that is indented further.
    let indent = |line: &str| line.len() - line.trim_start().len();
    let base = indent(lines.iter().find(|line| !line.trim().is_empty())?);
    let mut pairs = lines
        .windows(2)
        .filter(|pair| pair.iter().all(|line| indent(line) == base));
    pairs.find_map(|pair| {
        let above = pair[0].split_whitespace().next()?;
        let word = pair[1].split_whitespace().next()?;
        let is_name = match owner {
            Some(plugin) => plugin.options.iter().any(|option| option.name == word),
            None => plugins::find(word).is_some(),
        };
        let starts_line = word == "}" || is_name || word.parse::<IpAddr>().is_ok();
        let is_wrapped = pair[0].len() + word.len() >= WRAPPED_AT && above != word;
        let swallows = above.starts_with('#');
        if is_wrapped || word.starts_with('#') || !(starts_line || swallows) {
            return None;
        }
        Some(word)
    })
}
