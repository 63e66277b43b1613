# Replays logs that a running CoreDNS writes. It needs root.
PATH=$(scripts/setup python cluster)
built=$(scripts/build)
tests/conformance/replay "$built/coreplan"
