//! The files that run CoreDNS outside Kubernetes: Compose files, their `.env`, Dockerfiles and Nix modules.
#![no_main]

use coreplan_fuzz::{assert_reads, split_among};

const COREFILE: [(&str, &str); 1] = [("Corefile", ". {\n    whoami\n}\n")];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    assert_reads(&split_among(bytes, "compose.yaml", &COREFILE));
});
