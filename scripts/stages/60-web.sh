# The playground, built as it is published and used in Chromium.
PATH=$(scripts/setup browser)
scripts/playground --build
cd web || exit
npm run lint
npm test
