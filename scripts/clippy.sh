#!/bin/sh
# Lints the native crates. It has a target folder of its own, so that it can run beside a build.
exec cargo clippy --quiet --workspace --all-targets --target-dir target/lint -- -D warnings
