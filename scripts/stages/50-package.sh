# Builds the npm package, and compares its results with the command line's.
pkg/build
built=$(scripts/build)
COREPLAN=$built/coreplan
export COREPLAN
cd pkg || exit
npm ci --no-audit --no-fund
npm run lint
npm test
