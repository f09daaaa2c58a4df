"""One report from those of several shards or runs."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from pycheck.base.errors import InputError, PycheckError
from pycheck.base.results import Result, Verdict
from pycheck.report.json_report import read_report
from pycheck.report.model import Report
from pycheck.suite.shards import Shard


def merge_reports(paths: Sequence[Path]) -> Report:
    """A report that cannot be read, and each shard that has none, becomes an error result."""
    reports: list[Report] = []
    shards: dict[tuple[Shard, str], Path] = {}
    for path in dict.fromkeys(paths):
        try:
            reports.append(_read(path, shards))
        except PycheckError as error:
            reports.append(_error(str(path), str(error)))
    for total, plan in dict.fromkeys((shard.total, plan) for shard, plan in shards):
        expected = (Shard(number, total) for number in range(1, total + 1))
        reports += [
            _error(f"shard {shard}", "no report of this shard, for the same tests, was given")
            for shard in expected
            if (shard, plan) not in shards
        ]
    merged = Report(in_order([result for report in reports for result in report.results]))
    if any(report.counts for report in reports):
        merged.counts = dict(sum((Counter(report.summary) for report in reports), Counter()))
    return merged


def in_order(results: list[Result]) -> list[Result]:
    """The same however the work was spread."""
    return sorted(
        results, key=lambda r: (r.file, r.run or 0, r.line or 0, r.function or "", r.build or "")
    )


def _read(path: Path, shards: dict[tuple[Shard, str], Path]) -> Report:
    report = read_report(path)
    if "shard" in report.extra:
        shard = Shard.parse(str(report.extra["shard"]))
        other = shards.setdefault((shard, str(report.extra.get("plan"))), path)
        if other != path:
            raise InputError(f"is shard {shard}, and so is {other}", path)
    return report


def _error(file: str, reason: str) -> Report:
    return Report([Result(file=file, verdict=Verdict.ERROR, reason=reason)])
