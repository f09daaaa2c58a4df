# Gates pull requests that backport LLVM fixes. Copy it to .github/workflows/pycheck.yml.
name: pycheck gate

on:
  pull_request:
    types: [opened, reopened, synchronize, labeled]

permissions:
  contents: read

env:
  # Anything that pip takes: a folder of this repository, a wheel, or a git URL with a commit.
  PYCHECK_PACKAGE: ./third_party/pycheck
  # Pins, and the parts of builds. The folder of full builds is too large: ccache fills it again.
  CACHED: |
    ~/.cache/ccache
    ~/.cache/pycheck/builds-1
    ~/.cache/pycheck/source-v1/objects
    ~/.cache/pycheck/source-v1/tables

jobs:
  gate:
    if: contains(github.event.pull_request.labels.*.name, 'backport')
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # the history, to find where the branch began and what it may lack

      - uses: actions/setup-python@v5
        with:
          python-version: "3.15"

      - name: Install
        run: |
          sudo apt-get update
          sudo apt-get install -y --no-install-recommends cmake ninja-build clang lld ccache
          pip install "$PYCHECK_PACKAGE"

      - uses: actions/cache/restore@v4
        with:
          path: ${{ env.CACHED }}
          key: pycheck-${{ runner.os }}-${{ github.run_id }}
          restore-keys: pycheck-${{ runner.os }}-

      - name: Gate
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
          HEAD: ${{ github.event.pull_request.head.sha }}
        run: >-
          pycheck gate --base "$BASE" --candidate "$BASE..$HEAD"
          --markdown "$GITHUB_STEP_SUMMARY" --junit gate.xml --json gate.json --annotations

      # Saved after a rejection too, so that the next push starts warm.
      - uses: actions/cache/save@v4
        if: always()
        with:
          path: ${{ env.CACHED }}
          key: pycheck-${{ runner.os }}-${{ github.run_id }}

      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: pycheck-gate
          path: |
            gate.xml
            gate.json
            ~/.cache/pycheck/source-v1/logs
