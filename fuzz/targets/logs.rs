//! Query logs, in the default formats and in one that the input's own Corefile gives to `log`.
#![no_main]

use coreplan::Settings;
use coreplan::traffic::LogReader;
use coreplan_fuzz::{Texts, open};

/// What follows this line is a Corefile. The log stays bytes, since it may be compressed.
const DIVIDER: &[u8] = b"-- Corefile --\n";

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let divider = bytes
        .windows(DIVIDER.len())
        .position(|window| window == DIVIDER);
    let project = divider.and_then(|start| {
        let corefile = String::from_utf8_lossy(&bytes[start + DIVIDER.len()..]);
        open(
            &Texts::from([("Corefile".into(), corefile.into())]),
            &Settings::default(),
        )
    });
    let log = &bytes[..divider.unwrap_or(bytes.len())];
    let mut reader = LogReader::new(&Vec::from_iter(&project));
    if reader.read("log", log).is_ok() {
        assert!(
            reader.finish().totals().queries > 0,
            "a log without a query is an error"
        );
    }
});
