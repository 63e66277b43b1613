# Cases that nobody has seen before, on a running CoreDNS. SEED=N repeats a run.
PATH=$(scripts/setup python cluster)
tests/conformance/live ${SEED:+--seed "$SEED"}
