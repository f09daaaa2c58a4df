#!/bin/sh
# Runs a Clang command. A precompiled header can make a name ambiguous in a file that is correct
# without it, so a command that fails with one is run again without.
[ -z "$PYCHECK_CCACHE" ] || set -- "$PYCHECK_CCACHE" "$@"
case "$*" in
  *-include-pch*) "$@" 2>/dev/null && exit ;;
  *) exec "$@" ;;
esac
for argument; do
  shift
  case $argument in
    -Xclang | -include-pch | -include | */cmake_pch.* | -fno-pch-timestamp) ;;
    *) set -- "$@" "$argument" ;;
  esac
done
exec "$@"
