//! From the bytes of a folder of files to a whole command, and to what it prints.
//!
//! Each input meets one command, so that the slow commands do not set the pace for the quick ones.
#![no_main]

use coreplan::check::Safety;
use coreplan::diff::DiffOptions;
use coreplan::merge::MergeOptions;
use coreplan::migrate::MigrateOptions;
use coreplan::text::Color;
use coreplan::{Project, Question, Settings};
use coreplan_coredns::Release;
use coreplan_fuzz::{
    Texts, assert_formatting_settles, assert_printable, changed, open, release, split,
};

const QUESTIONS: [(&str, &str); 4] = [
    ("a.lan", "A"),
    ("x.example.org", "AAAA"),
    ("web.shop.svc.cluster.local", "SRV"),
    ("1.0.0.10.in-addr.arpa", "PTR"),
];

/// The name of the file that `merge` takes as its overlay, and that `diff` takes as the new Corefile.
const OTHER: &str = "overlay";

struct Input {
    texts: Texts,
    settings: Settings,
    project: Project,
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    let texts = split(&text, "Corefile");
    let mut settings = Settings::default();
    settings.coredns = Some(release(&text).to_string());
    settings.resolv_conf = texts.get("resolv.conf").map(|_| "resolv.conf".into());
    let Some(project) = open(&texts, &settings) else {
        return;
    };
    let input = Input {
        texts,
        settings,
        project,
    };
    let has_other = input.texts.contains_key(OTHER);
    // The length picks the release, so the sum of the bytes picks the command.
    match bytes.iter().fold(0u8, |sum, byte| sum.wrapping_add(*byte)) % 16 {
        0 => input.fix(),
        1 => input.migrate(),
        2 => assert_formatting_settles(&input.project, &input.texts, &input.settings),
        3..=6 => input.check(),
        7..=9 if has_other => input.merge(),
        10 if has_other => input.diff(),
        _ => input.query(),
    }
});

impl Input {
    fn check(&self) {
        if let Ok(report) = self.project.check() {
            assert_printable(&report.to_text(Color::Off, &[]));
            assert_printable(&report.to_github());
        }
    }

    fn fix(&self) {
        if let Ok(fixed) = self.project.fix(Safety::Unsafe) {
            changed(&self.texts, &self.settings, &fixed.changes);
        }
    }

    fn query(&self) {
        let mut from_pod = Question::new("web", "A");
        from_pod.namespace = Some("shop".into());
        let questions = QUESTIONS.map(|(name, record_type)| Question::new(name, record_type));
        for question in questions.iter().chain([&from_pod]) {
            if let Ok(answer) = self.project.query(question) {
                assert_printable(&answer.to_text(Color::Off));
            }
        }
    }

    fn migrate(&self) {
        let mut options = MigrateOptions::default();
        options.to = Release::newest().to_string();
        if let Ok(migrated) = self.project.migrate(&options) {
            assert_printable(&migrated.to_text(Color::Off));
            changed(&self.texts, &self.settings, &migrated.changes);
        }
    }

    fn merge(&self) {
        let mut options = MergeOptions::default();
        options.overlays = vec![OTHER.into()];
        if let Ok(merged) = self.project.merge(&options) {
            changed(&self.texts, &self.settings, &merged.changes);
        }
    }

    fn diff(&self) {
        let mut texts = self.texts.clone();
        texts.insert("Corefile".into(), self.texts[OTHER].clone());
        if let Some(new) = open(&texts, &self.settings)
            && let Ok(diff) = self.project.diff(&new, &DiffOptions::default())
        {
            assert_printable(&diff.to_text(Color::Off));
            diff.to_markdown();
        }
    }
}
