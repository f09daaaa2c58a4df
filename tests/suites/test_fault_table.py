import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
SUITES = ROOT / "suites"


def test_each_known_bug_has_one_row_that_names_its_test():
    files = (file for file in SUITES.rglob("*") if file.suffix in (".mir", ".ll", ".s"))
    marked = {
        (id, str(file.relative_to(SUITES)))
        for file in files
        for id in re.findall(r"KNOWN-BUG.*?: \[([\w-]+)\]", file.read_text())
    }
    table = (ROOT / "docs/faults.md").read_text()
    rows = re.findall(r"^\| `([\w-]+)` \|[^|]*\| `([^`]+)`", table, re.MULTILINE)
    assert sorted(id for id, _ in rows) == sorted({id for id, _ in marked})
    assert set(rows) <= marked
