# The built binary, used as an operator would use it.
if [[ ! -d tests/e2e ]]; then
    echo "skipped: there is no tests/e2e"
    exit 77
fi
PATH=$(scripts/setup lint python manifests provisioners cluster dig sarif)
cargo build --locked --package coreplan-cli
COREPLAN=$(realpath "${CARGO_TARGET_DIR:-target}/debug/coreplan") pytest tests/e2e
