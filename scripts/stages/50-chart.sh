# Runs the example chart's hook Jobs against a real API server. It needs root.
PATH=$(scripts/setup python manifests cluster)
built=$(scripts/build)
tests/conformance/chart "$built/coreplan"
