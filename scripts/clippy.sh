#!/bin/sh
# Lints the Rust for both targets. It has a target folder of its own, so that it can run beside a build.
set -eu
cargo clippy --quiet --workspace --all-targets --target-dir target/lint -- -D warnings
cargo clippy --quiet --package tabcc-wasm --target wasm32-unknown-unknown --all-targets --target-dir target/lint --no-deps -- -D warnings
