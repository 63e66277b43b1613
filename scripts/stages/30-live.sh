# Cases that nobody has seen before, on a running CoreDNS. Each commit has its own seed, so its verdict repeats.
PATH=$(scripts/setup python cluster)
tree=$(git rev-parse 'HEAD^{tree}' 2>/dev/null) || tree=$(printf %x "$RANDOM")
tests/conformance/live --seed "${SEED:-$((16#${tree:0:7}))}"
