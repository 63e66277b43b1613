# `query --pod` on a real API server's dump, beside what glibc asks a running CoreDNS.
PATH=$(scripts/setup python cluster)
cargo build --locked --package coreplan-cli
tests/conformance/pods "${CARGO_TARGET_DIR:-target}/debug/coreplan"
