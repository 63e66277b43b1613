//! Rules and plugins as a manual page shows them.

use super::{Example, Explanation, PluginHelp, RuleHelp};
use crate::text::{BOLD, Color, DIM, WARN, align};

const WIDTH: usize = 100;

impl Explanation {
    /// The text that `coreplan explain` prints.
    pub fn to_text(&self, color: Color) -> String {
        let parts = match self {
            Self::Rule(rule) => rule_parts(rule, color),
            Self::Plugin(plugin) => plugin_parts(plugin, color),
            Self::List {
                coredns,
                rules,
                plugins,
            } => {
                let rules = rules.iter().map(|rule| {
                    [
                        rule.name.into(),
                        rule.severity.name().into(),
                        rule.summary.into(),
                    ]
                });
                let plugins = plugins
                    .iter()
                    .map(|plugin| [plugin.name.into(), plugin.summary.into()]);
                vec![
                    section("Rules", table(rules), color),
                    section(
                        &format!("Plugins of CoreDNS {coredns}, in execution order"),
                        table(plugins),
                        color,
                    ),
                    "`coreplan explain NAME` describes one.\n".into(),
                ]
            }
        };
        parts
            .into_iter()
            .filter(|part| !part.is_empty())
            .collect::<Vec<_>>()
            .join("\n")
    }
}

fn rule_parts(rule: &RuleHelp, color: Color) -> Vec<String> {
    let title = format!(
        "{} ({})\n",
        color.paint(BOLD, rule.name),
        rule.severity.name()
    );
    let mut parts = vec![title + &wrap("", rule.summary), wrap("", rule.explanation)];
    parts.extend(
        rule.examples
            .iter()
            .map(|example| section("Example", example_text(example, color), color)),
    );
    parts.push(section("Cure", wrap("  ", rule.cure), color));
    parts
}

fn example_text(example: &Example, color: Color) -> String {
    let mut out = String::new();
    for file in &example.files {
        out += &format!("  {}\n", color.paint(DIM, file.name));
        for (line, number) in file.text.lines().zip(1..) {
            let pointer = if file.lines.contains(&number) {
                color.paint(WARN, ">")
            } else {
                " ".into()
            };
            out.extend([format!("  {pointer} {line}").trim_end(), "\n"]);
        }
    }
    out + &format!("  $ {}\n", example.command())
}

fn plugin_parts(plugin: &PluginHelp, color: Color) -> Vec<String> {
    let title = format!(
        "{} ({})\n",
        color.paint(BOLD, &plugin.usage),
        plugin.releases
    );
    let absence = plugin
        .absence
        .iter()
        .map(|why| format!("It {why}. "))
        .collect::<String>();
    let options = plugin.options.iter().map(|option| {
        let releases = if option.releases == plugin.releases {
            String::new()
        } else {
            format!(" ({})", option.releases)
        };
        let summary = format!(
            "{} {}",
            option.summary,
            option.caveat.as_deref().unwrap_or_default()
        );
        format!(
            "  {}{releases}\n{}",
            color.paint(BOLD, &option.usage),
            wrap("      ", &summary)
        )
    });
    let history = plugin
        .history
        .iter()
        .map(|entry| [entry.releases.clone(), entry.summary.clone()]);
    vec![
        title + &wrap("", plugin.summary),
        wrap(
            "",
            &format!("{absence}{} {}", plugin.order(), plugin.repeat),
        ),
        section(
            &format!("Options in {}", plugin.coredns),
            options.collect(),
            color,
        ),
        section("History", table(history), color),
    ]
}

/// A heading with its body, or nothing if the body is empty.
fn section(heading: &str, body: String, color: Color) -> String {
    if body.is_empty() {
        body
    } else {
        format!("{}\n{body}", color.paint(BOLD, heading))
    }
}

/// Aligned columns, of which the last is wrapped.
fn table<const N: usize>(rows: impl Iterator<Item = [String; N]>) -> String {
    let rows: Vec<_> = rows.collect();
    let lines = align(&rows).into_iter().zip(&rows);
    let wrapped = |(line, row): (String, &[String; N])| {
        wrap(
            &format!("  {}", line.strip_suffix(&row[N - 1]).unwrap_or_default()),
            &row[N - 1],
        )
    };
    lines.map(wrapped).collect()
}

/// The words of `text` after `lead`, with later lines indented as far.
fn wrap(lead: &str, text: &str) -> String {
    let margin = lead.chars().count();
    let mut out = lead.to_string();
    let mut column = margin;
    for word in text.split_whitespace() {
        let width = word.chars().count();
        if column > margin && column + width >= WIDTH {
            out += &format!("\n{:margin$}", "");
            column = margin;
        } else if column > margin {
            out.push(' ');
            column += 1;
        }
        out += word;
        column += width;
    }
    out + "\n"
}
