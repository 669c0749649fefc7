#!/bin/sh
# Usage: scripts/fuzz.sh TARGET [CORPUS-FOLDER...] [libFuzzer's options]
# The targets are in src/fuzz/lib.rs. It needs Debian's clang-19 and libclang-rt-19-dev. Findings go to target/fuzz.
set -eu
cd "$(dirname "$0")/.."

target=$1
shift
host=$(rustc --print host-tuple)
coverage="-Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-level=3 -Cllvm-args=-sanitizer-coverage-pc-table
  -Cllvm-args=-sanitizer-coverage-inline-8bit-counters -Cllvm-args=-sanitizer-coverage-trace-compares"
RUSTFLAGS="$(echo $coverage) -Cpanic=abort" \
  cargo rustc --quiet --package tabcc-fuzz --crate-type staticlib --target "$host" --target-dir target/fuzz
clang-19 -fsanitize=fuzzer "target/fuzz/$host/debug/libtabcc_fuzz.a" -o target/fuzz/fuzzer
mkdir -p "target/fuzz/$target"
TABCC_FUZZ=$target exec target/fuzz/fuzzer -max_total_time=600 -max_len=4096 -timeout=10 \
  -artifact_prefix="target/fuzz/$target-" "target/fuzz/$target" "$@"
