# Uses the built binary as an operator would, and runs the examples in the manual.
PATH=$(scripts/setup lint python manifests provisioners cluster dig sarif)
built=$(scripts/build)
COREPLAN=$built/coreplan pytest --numprocesses auto --dist worksteal tests/e2e
