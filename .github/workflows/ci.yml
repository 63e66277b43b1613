name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Install Rust
        run: |
          rustup toolchain install 1.95.0 --profile minimal --component clippy,rustfmt --target wasm32-unknown-unknown
          rustup default 1.95.0
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
          micromamba-binary-path: /home/runner/.local/bin/micromamba
      - uses: Swatinem/rust-cache@v2
        with:
          cache-directories: ~/.cache/coreplan-tools
          key: ${{ hashFiles('scripts/setup', 'scripts/requirements.txt') }}
      - run: scripts/test
      # The run above skips these stages, because their network namespaces need root.
      - name: Compare with a running CoreDNS and API server
        run: sudo env "PATH=$PATH" "HOME=$HOME" scripts/test --no-skip live pods chart
