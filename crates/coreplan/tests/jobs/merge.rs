//! The cases are in `tests/merge/*.txt`.
//!
//! The format is that of [`case_file`], and the options may hold `emit`, `remove`, `only_new` and settings. The first file is the
//! base, unless it is an overlay. `--- result` is the text expected, `--- warnings` the warnings, and `--- refused` part
//! of the message.

use std::sync::Arc;

use coreplan::merge::{MergeOptions, Merged};
use coreplan::{Error, MemoryFiles, Project};
use coreplan_sources::case_file::{self, Case};
use proptest::prelude::*;
use proptest::sample::subsequence;
use serde_json::{Value, json};

use crate::generate::{block, carried, corefile, seeded};

fn merge(files: &[(&str, &str)], mut settings: Value) -> Result<Merged, Error> {
    let names = |is_overlay: bool| {
        files
            .iter()
            .map(|(name, _)| name.to_string())
            .filter(move |name| name.contains("overlay") == is_overlay)
    };
    let mut take = |key| settings.as_object_mut().unwrap().remove(key);
    let options = json!({"overlays": Vec::from_iter(names(true)), "emit": take("emit"), "remove": take("remove").is_some(), "only_new": take("only_new").is_some()});
    let (options, settings): (MergeOptions, _) = (
        serde_json::from_value(options).unwrap(),
        serde_json::from_value(settings).unwrap(),
    );
    let base = Vec::from_iter(names(false).take(1));
    Project::open(
        Arc::new(MemoryFiles::from_iter(files.iter().copied())),
        &base,
        &settings,
    )?
    .merge(&options)
}

fn run(mut case: Case) {
    let title = case.heading;
    let settings = Value::from(case.options.clone());
    let result = case.take("result");
    let result = result.as_deref();
    let refused = case.take("refused");
    let warnings = case.take("warnings");
    let mut files = case.files();
    let merged = match (merge(&files, settings.clone()), refused) {
        (Err(error), Some(part)) if error.is_refusal() && error.message().contains(part.trim()) => {
            return;
        }
        (Ok(merged), None) => merged,
        (other, _) => panic!("{title}: {other:?}"),
    };
    assert!(
        merged.text.as_deref() == result,
        "{title}:\n{}",
        merged.text.unwrap()
    );
    assert!(
        warnings.is_none_or(|lines| lines.trim().lines().eq(&merged.warnings)),
        "{title}: {:?}",
        merged.warnings
    );
    if settings.get("emit").is_none()
        && settings.get("only_new").is_none()
        && !files[0].0.contains("overlay")
    {
        files[0].1 = result.unwrap();
        assert_eq!(
            merge(&files, settings).unwrap().changes,
            [],
            "{title}, again"
        );
    }
}

#[test]
fn cases() {
    let all = [
        include_str!("../merge/directives.txt"),
        include_str!("../merge/blocks.txt"),
        include_str!("../merge/emit.txt"),
        include_str!("../merge/harm.txt"),
        include_str!("../merge/remove.txt"),
    ];
    for case in all.iter().flat_map(|text| case_file::read(text).unwrap()) {
        run(case);
    }
}

#[test]
fn a_moved_hosts_entry_answers_on_k3s() {
    let keys = merge(
        &[("nas.overlay", "hosts {\n10.0.0.9 nas.lan\n}")],
        json!({"platform": "k3s", "emit": "coredns-custom"}),
    );
    let project = crate::open(
        &[("custom.yaml", &keys.unwrap().text.unwrap())],
        json!({"platform": "k3s"}),
    );
    assert_eq!(
        project
            .query(&coreplan::Question::new("nas.lan", "A"))
            .unwrap()
            .answer,
        ["nas.lan. 30 IN A 10.0.0.9"]
    );
}

#[test]
fn remove_restores_braces_that_were_on_one_line_or_empty() {
    let cases = [
        (
            ". {\n    errors { stacktrace }\n}\n",
            "errors {\nconsolidate 5m a # few\nconsolidate 5m b\n}",
        ),
        (
            ". {\n    forward . 10.0.0.1 {\n        max_fails 3 }\n}\n",
            "forward . {\nforce_tcp\n}",
        ),
        (". {\n    health { }\n}\n", "health {\nlameduck 5s\n}"),
        (". {\n    health {\n    }\n}\n", "health {\nlameduck 5s\n}"),
        (
            ". {\n    cache 30 { # none\n    }\n}\n",
            "cache {\ndenial 9\n}",
        ),
        (
            ". {\n    forward . 10.0.0.1 { max_fails 3 }\n}\n",
            "forward . {\nforce_tcp\n}\nlog",
        ),
        (
            ". { forward . 10.0.0.1\n}\n",
            "forward a.lan 10.0.0.2 # a\nforward b.lan 10.0.0.3\nlog",
        ),
        (
            ". {\n    hosts { fallthrough\n    }\n}\n",
            "hosts {\n10.0.0.1 a.lan\n10.0.0.2 b.lan\n}",
        ),
    ];
    for ((base, overlay), ending) in cases
        .into_iter()
        .flat_map(|case| [(case, "\n"), (case, "\r\n")])
    {
        let base = base.replace('\n', ending);
        let once = merged("Corefile", &base, overlay, json!({}));
        assert_ne!(once, base);
        assert_eq!(merged("Corefile", &once, overlay, json!({})), once);
        assert_eq!(
            merged("Corefile", &once, overlay, json!({"remove": true})),
            base,
            "{once}"
        );
    }
}

#[test]
fn blocks_that_stand_in_for_root_lines_follow_the_overlay() {
    let base = "kind: ConfigMap\nmetadata:\n  name: coredns-custom\ndata:\n  a.server: |\n    a.lan {\n      whoami\n    }\n";
    let first = "log\nerrors\nforward corp.lan 10.0.0.54\nhosts {\n10.0.0.9 nas.lan\n10.0.0.8 tv.lan\nfallthrough\n}";
    let second = first
        .replace("10.0.0.54", "10.0.0.55")
        .replace("10.0.0.9", "10.0.0.7");
    for platform in ["k3s", "k3s@1.30", "aks"] {
        let merge = |base: &str, overlay: &str| {
            merged("custom.yaml", base, overlay, json!({"platform": platform}))
        };
        let remove = |base: &str, overlay| {
            merged(
                "custom.yaml",
                base,
                overlay,
                json!({"platform": platform, "remove": true}),
            )
        };
        let address = |keys: &str, name| {
            let project = crate::open(&[("custom.yaml", keys)], json!({"platform": platform}));
            project
                .query(&coreplan::Question::new(name, "A"))
                .unwrap()
                .answer
                .iter()
                .map(ToString::to_string)
                .collect::<String>()
        };
        let once = merge(base, first);
        assert_eq!(merge(&once, first), once, "{platform}");
        assert_eq!(remove(&once, first), base, "{platform}");
        let changed = merge(&once, &second);
        assert!(
            changed.contains("10.0.0.55") && !changed.contains("10.0.0.54"),
            "{changed}"
        );
        assert!(
            address(&changed, "nas.lan").ends_with("10.0.0.7"),
            "{changed}"
        );
        assert_eq!(merge(&changed, &second), changed, "{platform}");
        let fewer = remove(&once, "hosts {\n10.0.0.9 nas.lan\n}");
        assert!(
            !fewer.contains("nas.lan") && address(&fewer, "tv.lan").ends_with("10.0.0.8"),
            "{fewer}"
        );
    }
}

#[test]
fn keys_that_remove_has_emptied_are_filled_again() {
    let once = "kind: ConfigMap\nmetadata:\n  name: coredns-custom\ndata:\n  overlay.override: |\n    log\n";
    let emptied = merged(
        "custom.yaml",
        once,
        "log",
        json!({"platform": "aks", "remove": true}),
    );
    assert!(!emptied.contains("log"));
    assert_eq!(
        merged("custom.yaml", &emptied, "log", json!({"platform": "aks"})),
        once
    );
}

/// What no generated base has.
const ADDITIONS: &[&str] = &[
    "log . \"{remote} {name}\"",
    "forward corp.lan 10.0.0.55 {\n\tforce_tcp\n}",
    "rewrite name exact c.lan d.lan",
    "hosts {\n\t10.0.0.2 two.lan\n}",
    "health {\n}",
    "forward . {\n\tprefer_udp\n}",
];
const CHANGES: &[&str] = &[
    "cache 5",
    "-loadbalance",
    "=errors",
    "rewrite name exact a.lan z.lan",
    "kubernetes {\n\t-pods\n\tttl 9\n}",
];

fn merged(name: &str, base: &str, overlay: &str, settings: Value) -> String {
    merge(&[(name, base), ("overlay", overlay)], settings)
        .unwrap()
        .text
        .unwrap()
}

proptest! {
    #![proptest_config(seeded(96))]

    #[test]
    fn merging_twice_equals_merging_once((name, base) in carried(corefile()), lines in subsequence([ADDITIONS, CHANGES].concat(), 1..8)) {
        let overlay = lines.join("\n");
        let once = merged(name, &base, &overlay, json!({}));
        prop_assert_eq!(merged(name, &once, &overlay, json!({})), once);
    }

    #[test]
    fn removing_additions_restores_the_bytes((name, base) in carried(corefile()), mut lines in subsequence(ADDITIONS, 1..6), has_block: bool) {
        lines.retain(|line| !line.starts_with("health"));
        let overlay = block(".", &lines) + &if has_block { block("new.lan", &["whoami"]) } else { String::new() };
        let once = merged(name, &base, &overlay, json!({}));
        prop_assert!(once != base || lines.is_empty() && !has_block);
        prop_assert_eq!(merged(name, &once, &overlay, json!({"remove": true})), base);
    }
}
