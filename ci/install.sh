#!/usr/bin/env bash
# Installs the committed pycheck as a stranger would, outside the checkout, and uses it there:
# from a wheel, from a git URL, and with the lowest versions of its dependencies.
set -euo pipefail
repository=$(cd "$(dirname "$0")/.." && pwd)
python=$(python3 -c 'import sys; print(sys.executable)')
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

"$python" -m venv tools
tools/bin/pip install -q uv
uv=$work/tools/bin/uv

git clone -q "$repository" clone
"$uv" build -q --python "$python" --out-dir dist clone # by way of the source archive
wheel=$(echo "$work"/dist/*.whl)
for member in pycheck/py.typed licenses/LICENSE pycheck/shipped/llvm-pins/24.lock; do
  "$python" -m zipfile -l "$wheel" | grep "$member" >/dev/null || { echo "no $member"; exit 1; }
done
tar tf dist/*.tar.gz | grep /CHANGELOG.md >/dev/null || { echo "no changelog"; exit 1; }

# check NAME ARGUMENTS...: installs with those arguments, and runs from an empty folder.
check() {
  local name=$1
  shift
  echo "== $name"
  "$uv" venv -q --python "$python" "$name"
  "$uv" pip install -q --python "$name" "$@"
  mkdir "$name/empty"
  (
    export PYCHECK_CACHE_DIR=$work/$name/results
    cd "$name/empty"
    ../bin/pycheck run | tail -n 1
    [ -z "$(ls -A)" ] || { echo "the run left files behind"; exit 1; }
    ../bin/pycheck init
    ../bin/pycheck run | tail -n 1
    ../bin/pytest -q | tail -n 1
  )
}

check wheel "$wheel"
check git "git+file://$work/clone"
check lowest --resolution lowest-direct --requirements clone/pyproject.toml "$wheel"

# The tests of what the suites do not reach, such as installing pins, on those lowest versions.
"$uv" pip install -q --python lowest hypothesis
(cd clone && PYCHECK_CACHE_DIR=$work/lowest/results \
  ../lowest/bin/pytest -q tests/base tests/llvm/pins tests/suite tests/plugin)
