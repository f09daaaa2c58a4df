#!/usr/bin/env bash
# Gates real patches on LLVM 22.1.8, built as overlays: two fixes must be accepted, and a patch that
# does nothing and one that breaks another rule must be rejected. pycheck must be on the PATH; it
# fetches LLVM's source and libraries itself.
set -euo pipefail
cd "$(dirname "$0")/.."

if ! { command -v git && command -v clang++-22 && command -v ld.lld-22; } > /dev/null; then
  as_root=()
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" apt-get install -y -qq --no-install-recommends git clang-22 lld-22
fi

# expect STATUS WORDS PATCH ARGUMENT...: the gate exits so, and its report holds those words.
expect() {
  local wanted=$1 words=$2 patch=$3 status=0 started=$SECONDS report
  shift 3
  report=$(pycheck gate "$@" --base 22.1.8 --patch "ci/patches/$patch.patch") || status=$?
  if [ "$status" != "$wanted" ] || [[ $report != *"$words"* || $report != *"overlay on"* ]]; then
    printf '%s\n%s: exit status %s, wanted %s and "%s"\n' "$report" "$patch" "$status" "$wanted" "$words"
    exit 1
  fi
  echo "$patch: exit status $status, as wanted, in $((SECONDS - started)) s"
}

expect 0 Accepted svs-offset suites/frame-index
expect 0 Accepted wmma-c-operand suites/wmma --fixes suites/wmma/c-operand.mir
expect 1 "does not pass on the candidate" does-nothing suites/wmma
expect 1 "worse on the candidate" breaks-b-operand suites/wmma
