//! The cases are in `tests/migrate/*.txt`.
//!
//! The format is that of [`case_file`], and the options are those of `migrate` and settings. Each file that must change
//! is given again after `--- new NAME`. The lines after `--- says`, `--- never says` and `--- refused` are parts of
//! messages.

use std::collections::BTreeMap;

use coreplan::Question;
use coreplan::check::Starts;
use coreplan::migrate::Migrated;
use coreplan_coredns::Release;
use coreplan_sources::case_file::{self, Case};
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use serde_json::{Value, json};

use crate::generate::{DIRECTIVES, block, carried, seeded};
use crate::open;

fn migrate(files: &[(&str, &str)], mut settings: Value) -> Result<Migrated, coreplan::Error> {
    let taken =
        ["from", "to", "defaults"].map(|key| Some((key, settings.as_object_mut()?.remove(key)?)));
    open(files, settings)
        .migrate(&serde_json::from_value(taken.into_iter().flatten().collect()).unwrap())
}

fn run(case: Case) -> Result<(), String> {
    let title = case.heading;
    let files = case.files();
    let settings = Value::from(case.options.clone());
    let migrated = migrate(&files, settings).map_err(|error| format!("{title}: {error}"))?;
    let said = migrated.to_text(coreplan::text::Color::Off);
    let lines = |section| {
        files
            .iter()
            .filter(move |(name, _)| *name == section)
            .flat_map(|(_, text)| text.lines())
    };
    let expected: BTreeMap<_, _> = files
        .iter()
        .filter_map(|(name, text)| Some((name.strip_prefix("new ")?, *text)))
        .collect();
    let changed: BTreeMap<_, _> = migrated
        .changes
        .iter()
        .map(|it| (it.file.as_str(), it.after.as_str()))
        .collect();
    let holds = changed == expected
        && migrated.is_refused() == lines("refused").next().is_some()
        && lines("says")
            .chain(lines("refused"))
            .all(|part| said.contains(part))
        && !lines("never says").any(|part| said.contains(part));
    if holds {
        Ok(())
    } else {
        Err(format!(
            "{title}\n{said}{}",
            String::from_iter(changed.into_values())
        ))
    }
}

#[test]
fn cases() {
    let all = [
        include_str!("../migrate/routes.txt"),
        include_str!("../migrate/tables.txt"),
        include_str!("../migrate/carriers.txt"),
    ];
    let failures: Vec<String> = all
        .iter()
        .flat_map(|text| case_file::read(text).unwrap())
        .filter_map(|case| run(case).err())
        .collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

/// Lines of one era each, with a release that takes them all. `@` stands for that era's forwarder.
const ERAS: &[(&str, &str, &[&str])] = &[
    (
        "1.3.1",
        "proxy",
        &[
            "etcd skydns.lan {\n\tupstream\n\tstubzones\n}",
            "@ spray.lan 10.0.0.3 {\n\tspray\n}",
        ],
    ),
    (
        "1.9.4",
        "forward",
        &[
            "header {\n\tset ra\n}",
            "any all",
            "ready",
            "@ busy.lan 10.0.0.3 {\n\tmax_concurrent 9\n}",
        ],
    ),
    (
        "1.14.7",
        "forward",
        &[
            "header {\n\tresponse set ra\n}",
            "multisocket",
            "ready {\n\tmonitor continuously\n}",
        ],
    ),
];
const ROUTES: &[&str] = &[
    "@ corp.lan 10.0.0.1",
    "# Lab.\n@ lab.corp.lan 10.0.0.2 # old",
    "@ . 10.0.0.53",
];

fn release_and_file() -> impl Strategy<Value = (&'static str, (&'static str, String))> {
    select(ERAS).prop_flat_map(|(release, forwarder, own)| {
        let all = [DIRECTIVES, own, ROUTES].concat();
        let lines = subsequence(all.clone(), 1..=all.len()).prop_shuffle();
        (
            Just(release),
            carried(lines.prop_map(move |it| {
                block(".:53", &it)
                    .replace('@', forwarder)
                    .replace('\t', "  ")
            })),
        )
    })
}

fn upstreams(name: &str, text: &str, release: &str) -> Vec<Value> {
    let project = open(&[(name, text)], json!({"coredns": release}));
    let ask = |name| json!(project.query(&Question::new(name, "A")).unwrap())["forwarded"].clone();
    let to = |forwarded: Value| forwarded.get(0).unwrap_or(&forwarded)["to"].clone();
    ["x.corp.lan", "x.lab.corp.lan", "x.busy.lan", "x.test"]
        .map(ask)
        .map(to)
        .into()
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn a_result_starts_on_its_target_and_keeps_its_upstreams(
        (from, (name, text)) in release_and_file(),
        to in select(Vec::from_iter(Release::all().map(|it| it.to_string()))),
        defaults: bool,
    ) {
        let migrated = migrate(&[(name, &text)], json!({"from": from, "to": to, "defaults": defaults})).unwrap();
        prop_assert!(!migrated.is_refused() || Release::parse(&to) < Release::parse("1.8.5"), "{:?}", migrated);
        prop_assume!(!migrated.is_refused());
        let result = migrated.changes.first().map_or(&text, |change| &change.after);
        let report = open(&[(name, result)], json!({"coredns": to})).check().unwrap();
        prop_assert_eq!(report.configurations[0].starts, Starts::Yes);
        prop_assert_eq!(upstreams(name, result, &to), upstreams(name, &text, from));
        let again = migrate(&[(name, result)], json!({"from": to, "to": to, "defaults": defaults})).unwrap();
        prop_assert_eq!(again.changes, []);
    }
}
