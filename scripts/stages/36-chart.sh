# The example chart's hook Jobs, on a real API server.
PATH=$(scripts/setup python manifests cluster)
cargo build --locked --package coreplan-cli
tests/conformance/chart "${CARGO_TARGET_DIR:-target}/debug/coreplan"
