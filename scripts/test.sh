#!/bin/sh
# Runs every test on a finished build.
set -eu
cd "$(dirname "$0")/.."

cargo test --workspace --quiet
# The boundary's tests are tiny, so optimising would take longer than running them.
CARGO_PROFILE_DEV_OPT_LEVEL=0 CARGO_TARGET_WASM32_UNKNOWN_UNKNOWN_RUNNER="$PWD/.cache/tools/bin/wasm-bindgen-test-runner" \
  cargo test --package tabcc-wasm --target wasm32-unknown-unknown --test main
node --test --test-concurrency=1 --test-reporter=spec pkg-tests/*.test.js
