//! No job changes a configuration that was not selected, however the configurations share their files.

use std::collections::BTreeMap;
use std::sync::Arc;

use coreplan::change::FileChange;
use coreplan::check::{Safety, Severity};
use coreplan::{Error, MemoryFiles, Project, Question};
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::TestRunner;
use serde_json::{from_value, json};

use crate::generate::{block, seeded};

type Tree = BTreeMap<String, String>;

const CLUSTERS: [&str; 3] = ["east", "north", "west"];
const RELEASES: &[&str] = &["1.8.3", "1.9.4", "1.11.3", "1.14.7"];

/// Lines that some fix, migration or tidying has a reason to edit.
const LINES: &[&str] = &[
    "hosts {\n\t10.0.0.9 nas.lan\n}",
    "rewrite name suffix .old.lan .new.lan",
    "cache   30",
    "loop",
];
const OVERLAYS: &[&str] = &[
    "forward . 10.9.9.9",
    "log",
    "corp.lan:53 {\nforward . 10.0.0.54\n}",
    "forward . {\nnext NXDOMAIN\n}",
];
/// Between them, these names meet every line above.
const NAMES: &[&str] = &["www.example.test", "nas.lan", "a.old.lan", "a.corp.lan"];

#[derive(Clone, Copy, Debug)]
enum Sharing {
    KustomizeBase,
    YamlAnchor,
    Import,
}

#[derive(Clone, Debug)]
enum Job {
    Merge(&'static str),
    Migrate(&'static str),
    Fix(Safety),
    Format,
}

#[derive(Debug)]
struct Fleet {
    sharing: Sharing,
    lines: Vec<&'static str>,
    releases: [&'static str; 3],
}

fn indented(text: &str) -> String {
    text.lines().map(|line| format!("    {line}\n")).collect()
}

impl Fleet {
    fn files(&self) -> Tree {
        let lines = [&self.lines[..], &["forward . 10.0.0.53"]].concat();
        let corefile = indented(&block(".:53", &lines).replace('\t', "    "));
        let map = |name: &str, value: &str| {
            format!("kind: ConfigMap\nmetadata: {{name: {name}}}\ndata:\n  Corefile: {value}")
        };
        let mut files = Tree::from([(".git/HEAD".into(), String::new())]);
        let mut add = |name: String, text: String| *files.entry(name).or_default() += &text;
        match self.sharing {
            Sharing::KustomizeBase => {
                add(
                    "base/kustomization.yaml".into(),
                    "resources: [map.yaml]\n".into(),
                );
                add(
                    "base/map.yaml".into(),
                    map("coredns", &format!("|\n{corefile}")),
                );
            }
            Sharing::YamlAnchor => add("maps.yaml".into(), "kind: List\nitems:\n".into()),
            Sharing::Import => add("shared/lines".into(), lines.join("\n") + "\n"),
        }
        for (cluster, release) in CLUSTERS.into_iter().zip(self.releases) {
            match self.sharing {
                Sharing::KustomizeBase => add(
                    format!("{cluster}/kustomization.yaml"),
                    "resources: [../base]\n".into(),
                ),
                Sharing::Import => add(
                    format!("{cluster}/Corefile"),
                    ". {\n    import ../shared/lines\n}\n".into(),
                ),
                Sharing::YamlAnchor => {
                    let value = if cluster == CLUSTERS[0] {
                        format!("&shared |\n{corefile}")
                    } else {
                        "*shared\n".into()
                    };
                    add(
                        "maps.yaml".into(),
                        format!("-\n{}", indented(&map(cluster, &value))),
                    );
                    continue;
                }
            }
            add(
                format!("{cluster}/coreplan.toml"),
                format!("coredns = \"{release}\"\n"),
            );
        }
        files
    }

    fn open(&self, files: &Tree, clusters: &[&str]) -> Project {
        let mut paths: Vec<String> = clusters.iter().map(|cluster| cluster.to_string()).collect();
        let mut select = Vec::new();
        if let Sharing::YamlAnchor = self.sharing {
            select = paths
                .iter()
                .map(|cluster| format!("maps.yaml:{cluster}"))
                .collect();
            paths = vec!["maps.yaml".into()];
        }
        let settings = from_value(json!({ "select": select })).unwrap();
        Project::open(Arc::new(MemoryFiles::from_iter(files)), &paths, &settings).unwrap()
    }

    /// The errors of one cluster, and what its clients get.
    fn behaviour(&self, files: &Tree, cluster: &str) -> Vec<String> {
        let project = self.open(files, &[cluster]);
        let findings = project.check().unwrap().findings;
        let errors = findings
            .iter()
            .filter(|finding| finding.severity == Severity::Error);
        let replies = NAMES
            .iter()
            .map(|name| match project.query(&Question::new(name, "A")) {
                Ok(reply) => {
                    let reply = json!(reply);
                    json!([
                        reply["outcome"],
                        reply["rcode"],
                        reply["answer"],
                        reply["forwarded"][0]["to"]
                    ])
                    .to_string()
                }
                Err(_) => "no server".into(),
            });
        errors
            .map(|finding| finding.rule.to_string())
            .chain(replies)
            .collect()
    }
}

fn run(project: &Project, job: &Job) -> Result<Vec<FileChange>, Error> {
    Ok(match job {
        Job::Merge(_) => {
            project
                .merge(&from_value(json!({ "overlays": ["overlay"] })).unwrap())?
                .changes
        }
        Job::Migrate(to) => {
            project
                .migrate(&from_value(json!({ "to": to })).unwrap())?
                .changes
        }
        Job::Fix(safety) => project.fix(*safety)?.changes,
        Job::Format => project.format(&Default::default())?.changes,
    })
}

fn fleets() -> impl Strategy<Value = Fleet> {
    let sharing = select(&[Sharing::KustomizeBase, Sharing::YamlAnchor, Sharing::Import][..]);
    let releases = proptest::array::uniform3(select(RELEASES));
    (sharing, subsequence(LINES, 1..=LINES.len()), releases).prop_map(
        |(sharing, lines, releases)| Fleet {
            sharing,
            lines,
            releases,
        },
    )
}

fn jobs() -> impl Strategy<Value = Job> {
    prop_oneof![
        3 => select(OVERLAYS).prop_map(Job::Merge),
        1 => select(RELEASES).prop_map(Job::Migrate),
        2 => select(&[Safety::Safe, Safety::Unsafe][..]).prop_map(Job::Fix),
        1 => Just(Job::Format),
    ]
}

#[test]
fn no_write_changes_a_configuration_that_was_not_selected() {
    let written = std::cell::Cell::new(0);
    let refused = std::cell::Cell::new(0);
    let cases = (fleets(), jobs(), subsequence(&CLUSTERS[..], 1..=2));
    let result = TestRunner::new(seeded(120)).run(&cases, |(fleet, job, selected)| {
        let mut before = fleet.files();
        if let Job::Merge(overlay) = job {
            before.insert("overlay".into(), overlay.into());
        }
        let changes = match run(&fleet.open(&before, &selected), &job) {
            Ok(changes) => changes,
            Err(error) => {
                prop_assert!(error.is_refusal(), "{error}");
                refused.set(
                    refused.get() + usize::from(error.to_string().contains("reads the same file")),
                );
                return Ok(());
            }
        };
        written.set(written.get() + usize::from(!changes.is_empty()));
        let mut after = before.clone();
        after.extend(
            changes
                .into_iter()
                .map(|change| (change.file, change.after)),
        );
        for cluster in CLUSTERS
            .into_iter()
            .filter(|cluster| !selected.contains(cluster))
        {
            prop_assert_eq!(
                fleet.behaviour(&before, cluster),
                fleet.behaviour(&after, cluster),
                "{}",
                cluster
            );
        }
        Ok(())
    });
    result.unwrap();
    // Refusing everything would pass too, and so would fleets in which nothing is shared.
    assert!(
        written.get() >= 20 && refused.get() >= 20,
        "{written:?} written, {refused:?} refused"
    );
}

#[test]
fn a_shared_file_is_merged_once_all_its_readers_are_selected() {
    for sharing in [Sharing::KustomizeBase, Sharing::YamlAnchor, Sharing::Import] {
        let fleet = Fleet {
            sharing,
            lines: vec!["loop"],
            releases: ["1.11.3"; 3],
        };
        let mut files = fleet.files();
        files.insert("overlay".into(), OVERLAYS[0].into());
        let job = Job::Merge(OVERLAYS[0]);
        let refusal = run(&fleet.open(&files, &CLUSTERS[..2]), &job).unwrap_err();
        assert!(
            refusal.message().contains("west") && refusal.help().unwrap().contains("west"),
            "{refusal}"
        );
        let changes = run(&fleet.open(&files, &CLUSTERS), &job).unwrap();
        assert!(
            matches!(&changes[..], [only] if only.after.contains("10.9.9.9")),
            "{changes:?}"
        );
    }
}
