#!/bin/sh
# Checks format, lints and types. The TypeScript needs the declarations that `npm run build` generates.
set -eu
cd "$(dirname "$0")/.."

cargo fmt --all --check
sh scripts/clippy.sh
npx prettier --check --log-level warn www/package www/element www/playground www/views benches/*.ts scripts/*.ts pkg-tests/*.js pkg-tests/slow eslint.config.js
npx eslint .
npx tsc --noEmit --project www/package
npx tsc --project tsconfig.json
