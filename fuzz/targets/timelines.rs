//! Files of tests and the lines of a batch, and the running server that their steps meet.
#![no_main]

use coreplan::query::Timed;
use coreplan::text::Color;
use coreplan::{Question, Settings, expect};
use coreplan_fuzz::{Texts, assert_printable, files, open, split};

const COREFILE: &str = ". {
    cache 30 {
        serve_stale
        prefetch 1
    }
    kubernetes cluster.local
    forward . 192.0.2.53 198.51.100.53
}
";

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut texts = split(&String::from_utf8_lossy(bytes), "coreplan-test.yaml");
    texts
        .entry("Corefile".into())
        .or_insert_with(|| COREFILE.into());
    if let Some(lines) = texts.remove("batch") {
        play(&texts, &lines);
    } else if let Ok(report) = expect::test(files(&texts), &[".".into()], &Settings::default()) {
        assert_printable(&report.to_text(Color::Off));
        report.to_junit();
    }
});

fn play(texts: &Texts, lines: &str) {
    let Some(project) = open(texts, &Settings::default()) else {
        return;
    };
    let mut steps: Vec<Timed> = Vec::new();
    let mut answers = Vec::new();
    for line in lines.lines() {
        if let Ok(step) = serde_json::from_str(line) {
            steps.push(step);
        } else if let Ok(question) = serde_json::from_str::<Question>(line) {
            answers.push(project.query(&question));
        }
    }
    if let Ok(mut session) = project.session() {
        answers.extend(session.play(&steps));
    }
    for answer in answers.iter().flatten() {
        assert_printable(&answer.to_text(Color::Off));
    }
}
