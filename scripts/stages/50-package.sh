# The npm package: its size and types, its tarball, and its results against the command line's.
pkg/build
cargo build --locked --package coreplan-cli
COREPLAN=$(realpath "${CARGO_TARGET_DIR:-target}/debug/coreplan")
export COREPLAN
cd pkg || exit
npm ci --no-audit --no-fund
npm run lint
npm test
