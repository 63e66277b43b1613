# Checks that the generated pages, schemas and TypeScript types are current.
built=$(scripts/build)
"$built/xtask" generate --check
