//! Each job of the library, on files in memory. A job that opens a project pays for finding and loading it too.

use std::hint::black_box;
use std::sync::Arc;

use coreplan::diff::DiffOptions;
use coreplan::merge::MergeOptions;
use coreplan::{MemoryFiles, Project, Question, Settings};
use coreplan_syntax::{Shape, Text, Tree};
use criterion::{Criterion, Throughput, criterion_group, criterion_main};

const STOCK: &str = include_str!("kubeadm.Corefile");
const OVERLAY: &str = include_str!("site.overlay");

fn open(corefile: &str) -> Project {
    let files = MemoryFiles::from_iter([("Corefile", corefile), ("site.overlay", OVERLAY)]);
    Project::open(Arc::new(files), &["Corefile".into()], &Settings::default())
        .expect("it is a Corefile")
}

/// `count` hosts entries, and a rewrite to every tenth.
fn site(count: usize) -> String {
    let rewrite = |at| format!("    rewrite name exact alias{at}.site.test host{at}.site.test\n");
    let entry = |at| {
        format!(
            "        10.1.{}.{} host{at}.site.test\n",
            at / 256,
            at % 256
        )
    };
    let rewrites: String = (0..count).step_by(10).map(rewrite).collect();
    let entries: String = (0..count).map(entry).collect();
    format!(
        ".:53 {{\n{rewrites}    hosts {{\n{entries}        fallthrough\n    }}\n    forward . 10.0.0.53\n}}\n"
    )
}

fn corefiles() -> [(&'static str, String); 2] {
    [("stock", STOCK.into()), ("1000 hosts", site(1000))]
}

fn parse(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("parse");
    for (name, corefile) in corefiles() {
        let text = Text::from(corefile.as_str());
        group.throughput(Throughput::Bytes(corefile.len() as u64));
        group.bench_function(name, |bencher| {
            bencher.iter(|| Tree::parse(black_box(&text), Shape::Blocks))
        });
    }
}

fn check(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("check");
    for (name, corefile) in corefiles() {
        group.bench_function(name, |bencher| {
            bencher.iter(|| open(&corefile).check().expect("it is within the limits"))
        });
    }
}

fn query(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("query");
    let project = open(&site(100));
    for (case, name) in [
        ("listed", "host7.site.test"),
        ("rewritten", "alias50.site.test"),
        ("forwarded", "a.test"),
    ] {
        let question = Question::new(name, "A");
        let ask = || project.query(black_box(&question)).expect("it starts");
        group.bench_function(case, |bencher| bencher.iter(ask));
        group.bench_function(format!("{case}, as JSON"), |bencher| {
            bencher.iter(|| serde_json::to_vec(&ask()))
        });
    }
}

fn merge(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("merge");
    let mut options = MergeOptions::default();
    options.overlays.push("site.overlay".into());
    for (name, corefile) in corefiles() {
        group.bench_function(name, |bencher| {
            bencher.iter(|| open(&corefile).merge(&options).expect("the overlay fits"))
        });
    }
}

fn diff(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("diff");
    for (name, old) in corefiles() {
        let new = old.replace(
            "    forward .",
            "    forward corp.internal 10.0.0.54\n    forward .",
        );
        let compare = || {
            open(&old)
                .diff(&open(&new), &DiffOptions::default())
                .expect("both are within the limits")
        };
        assert!(!compare().changes.is_empty());
        group.bench_function(name, |bencher| bencher.iter(compare));
    }
}

criterion_group!(jobs, parse, check, query, merge, diff);
criterion_main!(jobs);
