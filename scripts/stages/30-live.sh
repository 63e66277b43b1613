# Compares the simulator with a running CoreDNS on new random cases. It needs root.
# Each commit has its own seed, so its verdict repeats.
PATH=$(scripts/setup python cluster)
tree=$(git rev-parse 'HEAD^{tree}' 2>/dev/null) || tree=$(printf %x "$RANDOM")
tests/conformance/live --seed "${SEED:-$((16#${tree:0:7}))}"
