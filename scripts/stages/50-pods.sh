# Compares `query --pod` with what glibc asks a running CoreDNS and API server. It needs root.
PATH=$(scripts/setup python cluster)
built=$(scripts/build)
tests/conformance/pods "$built/coreplan"
