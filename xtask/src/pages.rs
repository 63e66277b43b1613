//! The reference pages of the rules and the plugins, which hold what `coreplan explain` prints.

use anyhow::{Result, bail};
use coreplan::explain::{Example, ExplainOptions, Explanation, PluginHelp, explain};

use crate::Generated;

pub fn rules() -> Result<Generated> {
    let Explanation::List { rules, .. } = explain(None, &ExplainOptions::default())? else {
        bail!("`explain` with no name gave no list");
    };
    let mut page = String::from(
        "# Rules\n\nThese are the mistakes that [`coreplan check`](../guide/check.md) looks for. \
        `coreplan explain RULE` prints the same text.\n",
    );
    let rows = rules.iter().map(|rule| {
        [
            link(rule.name),
            rule.severity.name().into(),
            rule.summary.into(),
        ]
    });
    page += &table(["Rule", "Severity", "Finds"], rows);
    for rule in &rules {
        page += &format!(
            "\n## {}\n\n{} {}\n",
            rule.name, rule.summary, rule.explanation
        );
        page.extend(rule.examples.iter().map(example));
        page += &format!("\n**What to do.** {}\n", rule.cure);
    }
    Ok(generated("rules", &page))
}

fn example(example: &Example) -> String {
    let mut text = String::new();
    let mut places = Vec::new();
    for file in &example.files {
        let language = if file.name.ends_with(".yaml") {
            "yaml"
        } else {
            "text"
        };
        text += &format!("\n`{}`:\n\n```{language}\n{}```\n", file.name, file.text);
        places.extend(
            file.lines
                .iter()
                .map(|line| format!("`{}:{line}`", file.name)),
        );
    }
    text + &format!("\n`{}` reports {}.\n", example.command(), places.join(", "))
}

pub fn plugins() -> Result<Generated> {
    let options = ExplainOptions::default();
    let Explanation::List {
        coredns, plugins, ..
    } = explain(None, &options)?
    else {
        bail!("`explain` with no name gave no list");
    };
    let order: Vec<String> = plugins.iter().map(|plugin| link(plugin.name)).collect();
    let mut page = format!(
        "# Plugins\n\nThis page describes each plugin as of the last release that has it. \
        `coreplan explain PLUGIN --coredns VERSION` prints the same for any other release.\n\n\
        CoreDNS {coredns} runs a block's plugins in this order, wherever they are written: {}.\n",
        order.join(", ")
    );
    // The list above lacks the plugins that the newest release has dropped.
    for spec in coreplan_coredns::plugins::ALL.iter() {
        let Explanation::Plugin(help) = explain(Some(spec.name), &options)? else {
            bail!("a rule has the name of the plugin `{}`", spec.name);
        };
        page += &plugin(&help);
    }
    Ok(generated("plugins", &page))
}

fn plugin(help: &PluginHelp) -> String {
    let mut text = format!(
        "\n## {}\n\n`{}` ({})\n\n{} {}\n",
        help.name, help.usage, help.releases, help.summary, help.repeat
    );
    let options = help.options.iter().map(|option| {
        let meaning = match &option.caveat {
            Some(caveat) => format!("{} {caveat}", option.summary),
            None => option.summary.into(),
        };
        [
            format!("`{}`", option.usage),
            option.releases.clone(),
            meaning,
        ]
    });
    text += &table(["Option", "Releases", "Meaning"], options);
    let history = help
        .history
        .iter()
        .map(|entry| [entry.releases.clone(), entry.summary.clone()]);
    text + &table(["Releases", "History"], history)
}

fn generated(name: &str, page: &str) -> Generated {
    Generated {
        path: format!("docs/reference/{name}.md"),
        content: format!("<!-- Written by `cargo xtask generate`. -->\n{page}"),
    }
}

/// A link to the heading `name` on the same page.
fn link(name: &str) -> String {
    format!("[{name}](#{name})")
}

/// A Markdown table, or nothing if there are no rows.
fn table<const COLUMNS: usize>(
    headings: [&str; COLUMNS],
    rows: impl Iterator<Item = [String; COLUMNS]>,
) -> String {
    let mut body = String::new();
    for row in rows {
        let cells = row.map(|cell| cell.replace('|', "\\|"));
        body += &format!("| {} |\n", cells.join(" | "));
    }
    if body.is_empty() {
        return body;
    }
    format!(
        "\n| {} |\n|{}\n{body}",
        headings.join(" | "),
        "---|".repeat(COLUMNS)
    )
}
