#!/bin/sh
# Runs every test on a finished build.
set -eu
cd "$(dirname "$0")/.."

cargo test --workspace --quiet
CARGO_TARGET_WASM32_UNKNOWN_UNKNOWN_RUNNER="$PWD/.cache/tools/bin/wasm-bindgen-test-runner" \
  cargo test --package tabcc-wasm --target wasm32-unknown-unknown --test main
node --import tsx --test --test-concurrency=1 --test-reporter=spec pkg-tests/*.test.js
