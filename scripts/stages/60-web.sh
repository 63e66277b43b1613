# Builds the playground as it is published, and uses it in Chromium.
PATH=$(scripts/setup browser)
scripts/playground --build
built=$(scripts/build)
COREPLAN=$built/coreplan
export COREPLAN
cd web || exit
npm run lint
npm test
