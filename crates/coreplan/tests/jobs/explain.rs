//! `explain`, and the two pages of the manual that are made from it. `UPDATE_DOCS=1` rewrites them.
#![allow(clippy::disallowed_methods)]

use std::collections::BTreeSet;
use std::sync::Arc;

use coreplan::explain::{ExplainOptions, Explanation, PluginHelp, RuleHelp, explain};
use coreplan::text::Color;
use coreplan::{MemoryFiles, Project};
use coreplan_coredns::plugins;

fn options(coredns: Option<&str>) -> ExplainOptions {
    serde_json::from_value(serde_json::json!({ "coredns": coredns })).unwrap()
}

fn rules() -> Vec<RuleHelp> {
    let Explanation::List { rules, .. } = explain(None, &options(None)).unwrap() else {
        panic!("not a list")
    };
    rules
}

fn plugin(name: &str, coredns: Option<&str>) -> PluginHelp {
    let Explanation::Plugin(help) = explain(Some(name), &options(coredns)).unwrap() else {
        panic!("{name}")
    };
    help
}

#[test]
fn examples_fire_as_they_are_shown() {
    for rule in rules() {
        assert!(!rule.examples.is_empty(), "{}", rule.name);
        for example in rule.examples {
            assert!(
                example
                    .files
                    .iter()
                    .all(|file| !file.text.contains(" fires")),
                "{}",
                rule.name
            );
            let files =
                MemoryFiles::from_iter(example.files.iter().map(|file| (file.name, &file.text)));
            let settings = serde_json::from_value(example.settings.into()).unwrap();
            let report = Project::open(Arc::new(files), &[".".into()], &settings)
                .unwrap()
                .check()
                .unwrap();
            let own = report
                .findings
                .iter()
                .filter(|finding| finding.rule == rule.name);
            let found: BTreeSet<_> = own
                .map(|it| (it.location.file.as_str(), it.location.line))
                .collect();
            let shown = example
                .files
                .iter()
                .flat_map(|file| file.lines.iter().map(|line| (file.name, *line)));
            assert_eq!(found, shown.collect(), "{}", rule.name);
        }
    }
}

#[test]
fn a_plugin_is_shown_as_the_release_has_it() {
    let has_upstream = |release| {
        plugin("kubernetes", Some(release))
            .options
            .iter()
            .any(|it| it.usage.starts_with("upstream"))
    };
    assert_eq!(
        (has_upstream("1.6.9"), has_upstream("v1.7.0-eksbuild.1")),
        (true, false)
    );
    let history = plugin("kubernetes", None).history;
    assert!(history.iter().any(|it| it.releases == "1.7.0"
        && it.summary.starts_with("`upstream")
        && it.summary.ends_with("removed.")));
    let proxy = plugin("Proxy", None);
    assert_eq!(
        (proxy.absence.as_deref(), proxy.coredns.as_str()),
        (Some("was removed in 1.5.0"), "1.4.0")
    );
    assert_eq!(
        plugin("view", Some("1.8.4")).absence.as_deref(),
        Some("was added in 1.10.0")
    );
    assert_eq!(plugin("cache", Some("1.8.4")).before, Some("rewrite"));
    assert!(
        !Explanation::Plugin(proxy)
            .to_text(Color::Off)
            .contains('\u{1b}')
    );
}

#[test]
fn a_slip_gets_the_nearest_name() {
    let help = |name| {
        explain(Some(name), &options(None))
            .unwrap_err()
            .help()
            .unwrap()
            .to_string()
    };
    assert_eq!(help("foward"), "did you mean `forward`?");
    assert_eq!(help("shadowed_backend"), "did you mean `shadowed-backend`?");
    assert_eq!(help("max_concurrent"), "it is an option: explain `forward`");
    assert_eq!(
        help("shadowed"),
        "did you mean `forward-shadowed` or `shadowed-backend`?"
    );
    assert!(help("zzzzzz").contains("lists"));
}

fn table(heads: &[&str], rows: impl Iterator<Item = Vec<String>>) -> String {
    let row = |cells: Vec<String>| {
        format!(
            "| {} |\n",
            cells
                .iter()
                .map(|it| it.replace('|', "\\|"))
                .collect::<Vec<_>>()
                .join(" | ")
        )
    };
    let rows: String = rows.map(row).collect();
    if rows.is_empty() {
        rows
    } else {
        format!(
            "\n| {} |\n|{}\n{rows}",
            heads.join(" | "),
            "---|".repeat(heads.len())
        )
    }
}

fn rules_page() -> String {
    let mut page = String::from(
        "# Rules\n\nWhat [`coreplan check`](check.md) looks for. `coreplan explain RULE` prints the same text.\n",
    );
    let row = |it: &RuleHelp| {
        vec![
            format!("[{0}](#{0})", it.name),
            it.severity.name().into(),
            it.summary.into(),
        ]
    };
    page += &table(&["Rule", "Severity", "Finds"], rules().iter().map(row));
    for rule in rules() {
        page += &format!(
            "\n## {}\n\n{} {}\n",
            rule.name, rule.summary, rule.explanation
        );
        for example in &rule.examples {
            for file in &example.files {
                let language = if file.name.ends_with(".yaml") {
                    "yaml"
                } else {
                    "text"
                };
                page += &format!("\n`{}`:\n\n```{language}\n{}```\n", file.name, file.text);
            }
            let places = example
                .files
                .iter()
                .flat_map(|it| it.lines.iter().map(|line| format!("`{}:{line}`", it.name)));
            page += &format!(
                "\n`{}` reports {}.\n",
                example.command(),
                places.collect::<Vec<_>>().join(", ")
            );
        }
        page += &format!("\n**Cure.** {}\n", rule.cure);
    }
    page
}

fn plugins_page() -> String {
    let Explanation::List {
        coredns,
        plugins: newest,
        ..
    } = explain(None, &options(None)).unwrap()
    else {
        panic!()
    };
    let links: Vec<String> = newest
        .iter()
        .map(|it| format!("[{0}](#{0})", it.name))
        .collect();
    let mut page = format!(
        "# Plugins\n\nWhat coreplan knows of each plugin, as of its latest release. \
        `coreplan explain PLUGIN --coredns VERSION` prints the same for any other.\n\n\
        CoreDNS {coredns} runs a block's plugins in this order, wherever they are written: {}.\n",
        links.join(", ")
    );
    for help in plugins::ALL.iter().map(|spec| plugin(spec.name, None)) {
        let PluginHelp {
            name,
            usage,
            releases,
            summary,
            repeat,
            ..
        } = &help;
        page += &format!("\n## {name}\n\n`{usage}` ({releases})\n\n{summary} {repeat}\n");
        let options = help.options.iter().map(|it| {
            let summary = format!(
                "{} {}",
                it.summary,
                it.caveat.as_deref().unwrap_or_default()
            );
            vec![
                format!("`{}`", it.usage),
                it.releases.clone(),
                summary.trim_end().into(),
            ]
        });
        page += &table(&["Option", "Releases", "Meaning"], options);
        page += &table(
            &["Releases", "History"],
            help.history
                .iter()
                .map(|it| vec![it.releases.clone(), it.summary.clone()]),
        );
    }
    page
}

#[test]
fn generated_pages_are_current() {
    for (name, body) in [("rules", rules_page()), ("plugins", plugins_page())] {
        let command = "UPDATE_DOCS=1 cargo test -p coreplan --test jobs generated_pages";
        let page = format!("<!-- Written by `{command}`. -->\n{body}");
        let path = format!(
            "{}/../../docs/reference/{name}.md",
            env!("CARGO_MANIFEST_DIR")
        );
        if std::env::var_os("UPDATE_DOCS").is_some() {
            std::fs::write(&path, &page).unwrap();
        }
        let written = std::fs::read_to_string(&path).unwrap_or_default();
        assert!(
            written.lines().eq(page.lines()),
            "docs/reference/{name}.md is stale: run {command}"
        );
    }
}
