# Unit, property and documentation tests, and the replay of every recording of CoreDNS.
cargo test --locked --workspace --no-fail-fast
