//! `explain`, which describes the rules and the plugins.

use std::collections::BTreeSet;
use std::sync::Arc;

use coreplan::explain::{ExplainOptions, Explanation, PluginHelp, RuleHelp, explain};
use coreplan::text::Color;
use coreplan::{MemoryFiles, Project};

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
