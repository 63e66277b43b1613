# Runs the Rust tests, which include the replay of every recording of CoreDNS.
cargo test --locked --workspace --no-fail-fast
