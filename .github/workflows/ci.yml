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
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: Install Rust
        run: |
          rustup toolchain install 1.95.0 --profile minimal --component clippy,rustfmt --target wasm32-unknown-unknown
          rustup default 1.95.0
      - uses: actions/setup-node@v6
        with:
          node-version: 20
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: mamba-org/setup-micromamba@v3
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

  # The end-to-end tests need Linux. The other systems get the Rust tests, and the commands that touch the disk or git.
  systems:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: Install Rust
        run: |
          rustup toolchain install 1.95.0 --profile minimal
          rustup default 1.95.0
      - uses: Swatinem/rust-cache@v2
      - run: cargo test --locked --no-fail-fast
      - run: cargo build --locked
      - run: scripts/smoke target/debug/coreplan
      - run: echo "$GITHUB_WORKSPACE/target/debug" >>"$GITHUB_PATH"
      - name: Run the action
        uses: ./
        with:
          paths: examples/gitops
          base: HEAD
