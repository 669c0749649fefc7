#!/bin/sh
# npm runs this in a checkout. It builds the package only when that is being packed, or installed from git.
set -eu
cd "$(dirname "$0")/.."

case ${npm_command:-} in
  pack | publish) ;;
  *) [ "${INIT_CWD:-$PWD}" != "$PWD" ] || exit 0 ;;
esac
[ -e dist/THIRD-PARTY.txt ] || npm run build:dist >&2
