#!/bin/sh
# Installs what is missing: npm packages always, and with `tests` or `benches` the programs that those compare against.
set -eu
cd "$(dirname "$0")/.."

if [ ! node_modules/.package-lock.json -nt package-lock.json ]; then
  echo "Installing npm packages"
  npm ci --no-audit --no-fund
fi

# Each pair is a Debian package and a file that it provides.
wanted="gcc:/usr/bin/cc patch:/usr/bin/patch xz-utils:/usr/bin/xz"
command -v apt-get >/dev/null || wanted=
for purpose in "$@"; do
  case $purpose in
    tests) wanted="$wanted gcc:/usr/bin/gcc make:/usr/bin/make file:/usr/bin/file gdb:/usr/bin/gdb python3:/usr/bin/python3
      python3-venv:/usr/share/doc/python3-venv
      gcc-aarch64-linux-gnu:/usr/bin/aarch64-linux-gnu-gcc libc6-dev-arm64-cross:/usr/aarch64-linux-gnu/lib/libc.a
      qemu-user:/usr/bin/qemu-aarch64 musl-tools:/usr/bin/musl-gcc clang-19:/usr/bin/clang-19 csmith:/usr/bin/csmith
      libcsmith-dev:/usr/include/csmith chromium:/usr/bin/chromium firefox-esr:/usr/bin/firefox-esr" ;;
    benches) wanted="$wanted tcc:/usr/bin/tcc time:/usr/bin/time" ;;
  esac
done
missing=
for pair in $wanted; do
  [ -e "${pair#*:}" ] || missing="$missing ${pair%%:*}"
done
if [ -n "$missing" ]; then
  command -v apt-get >/dev/null || { echo "Install the equivalents of these Debian packages:$missing" >&2; exit 1; }
  echo "Installing Debian packages:$missing"
  as_root=$([ "$(id -u)" = 0 ] || echo sudo)
  $as_root apt-get update -qq || echo "Some package lists could not be updated" >&2
  # shellcheck disable=SC2086
  $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing >/dev/null
fi

# Two site generators, whose real output the element is tested in.
if [ "${1:-}" = tests ] && [ ! -x .cache/mkdocs/bin/mkdocs ]; then
  echo "Installing MkDocs Material into .cache/mkdocs"
  python3 -m venv .cache/mkdocs
  .cache/mkdocs/bin/pip install --quiet --disable-pip-version-check --no-compile mkdocs-material==9.8.4
fi
if [ "${1:-}" = tests ] && [ ! -x .cache/mdbook/bin/mdbook ]; then
  echo "Installing mdBook into .cache/mdbook"
  if command -v micromamba >/dev/null; then
    micromamba create --quiet --yes --prefix "$PWD/.cache/mdbook" --channel conda-forge mdbook=0.5.2
  else
    cargo install --quiet --debug --locked --no-default-features --root .cache/mdbook --version 0.5.2 mdbook
  fi
fi
