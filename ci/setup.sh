#!/usr/bin/env bash
# Installs the browser that tests the HTML report, pycheck into .venv, and every shipped pin.
set -euo pipefail
cd "$(dirname "$0")/.."

if ! command -v chromedriver >/dev/null; then
  as_root=$([ "$(id -u)" = 0 ] || echo sudo)
  $as_root apt-get update -qq
  $as_root apt-get install -y -qq --no-install-recommends chromium chromium-driver >/dev/null
fi

python3 -m venv .venv
.venv/bin/pip install -q -e ".[dev]"
.venv/bin/pycheck pins install 19 20 21 22 23 24
