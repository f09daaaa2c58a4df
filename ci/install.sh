#!/usr/bin/env bash
# Installs the committed pycheck as a stranger would, outside the checkout, and uses it there:
# from a wheel and from a git URL, on the oldest Python and the newest, and with the lowest
# versions of its dependencies.
#
#   ci/install.sh [NEWEST_PYTHON]    default: the newest that conda-forge has
set -euo pipefail
repository=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

oldest=$(command -v python3.11)
"$oldest" -m venv tools
tools/bin/pip install -q uv
uv=$work/tools/bin/uv

git clone -q "$repository" clone
"$uv" build -q --python "$oldest" --out-dir dist clone # by way of the source archive
wheel=$(echo "$work"/dist/*.whl)
for member in pycheck/py.typed licenses/LICENSE pycheck/shipped/llvm-pins/24.lock; do
  "$oldest" -m zipfile -l "$wheel" | grep "$member" >/dev/null || { echo "no $member"; exit 1; }
done
tar tf dist/*.tar.gz | grep /CHANGELOG.md >/dev/null || { echo "no changelog"; exit 1; }

# check NAME PYTHON ARGUMENTS...: installs with those arguments, and runs from an empty folder.
check() {
  local name=$1 python=$2
  shift 2
  echo "== $name, $("$python" --version)"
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

newest=${1:-}
if [ -z "$newest" ]; then
  "$uv" pip install -q --python tools py-rattler
  tools/bin/python "$repository/ci/newest_python.py" conda
  newest=$work/conda/bin/python
fi

check wheel-oldest "$oldest" "$wheel"
check wheel-newest "$newest" "$wheel"
check git-oldest "$oldest" "git+file://$work/clone"
check git-newest "$newest" "git+file://$work/clone"
check lowest "$oldest" --resolution lowest-direct --requirements clone/pyproject.toml "$wheel"

# The tests of what the suites do not reach, such as installing pins, on those lowest versions.
"$uv" pip install -q --python lowest hypothesis
(cd clone && PYCHECK_CACHE_DIR=$work/lowest/results \
  ../lowest/bin/pytest -q tests/base tests/llvm/pins tests/suite tests/plugin)
