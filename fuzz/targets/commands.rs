//! From the bytes of a folder of files to `check`, `check --fix`, `fmt` and `query`, and to what they print.
#![no_main]

use coreplan::check::Safety;
use coreplan::text::Color;
use coreplan::{Question, Settings};
use coreplan_fuzz::{assert_formatting_settles, changed, open, release, split};

const QUESTIONS: [(&str, &str); 4] = [
    ("a.lan", "A"),
    ("x.example.org", "AAAA"),
    ("web.shop.svc.cluster.local", "SRV"),
    ("1.0.0.10.in-addr.arpa", "PTR"),
];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    let texts = split(&text, "Corefile");
    let mut settings = Settings::default();
    settings.coredns = Some(release(&text).to_string());
    let Some(project) = open(&texts, &settings) else {
        return;
    };
    if let Ok(report) = project.check() {
        assert_printable(&report.to_text(Color::Off, &[]));
        assert_printable(&report.to_github());
        if report.findings.iter().any(|finding| finding.fix.is_some())
            && let Ok(fixed) = project.fix(Safety::Unsafe)
        {
            changed(&texts, &settings, &fixed.changes);
        }
    }
    assert_formatting_settles(&project, &texts, &settings);
    for (name, record_type) in QUESTIONS {
        if let Ok(answer) = project.query(&Question::new(name, record_type)) {
            assert_printable(&answer.to_text(Color::Off));
        }
    }
});

fn assert_printable(text: &str) {
    assert!(
        !text.contains(|it: char| it.is_control() && !"\n\t".contains(it)),
        "a control character in {text:?}"
    );
}
