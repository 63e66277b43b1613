# The built binary, used as an operator would use it.
if [[ ! -d tests/e2e ]]; then
    echo "skipped: there is no tests/e2e"
    exit 77
fi
PATH=$(scripts/setup python manifests cluster dig sarif)
cargo build --locked --workspace --bins
COREPLAN=$(realpath "${CARGO_TARGET_DIR:-target}/debug/coreplan") pytest tests/e2e
