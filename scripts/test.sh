#!/bin/sh
# Runs every test on a finished build.
set -eu
cd "$(dirname "$0")/.."

# The Node tests leave a core idle, so the Rust tests take what they leave, and report afterwards.
nice -n 19 cargo test --workspace --quiet >target/rust-tests.log 2>&1 &
status=0
node --test --test-concurrency=1 --test-reporter=spec pkg-tests/*.test.js || status=$?
wait $! || status=$?
cat target/rust-tests.log
exit $status
