"""The JSON report, which scripts read and `pycheck merge` reads back."""

import json
from pathlib import Path
from typing import Any

import msgspec

from pycheck.base.errors import InputError
from pycheck.base.files import read_text
from pycheck.base.results import Result, Verdict, summarise
from pycheck.report.model import Conclusion, Report

FORMAT_VERSION = 1


class Document(msgspec.Struct, kw_only=True, omit_defaults=True):
    """A pycheck report. Commands may add keys, such as `boundary` and `pass`."""

    version: int
    summary: dict[Verdict, int]
    results: list[Result]
    conclusion: Conclusion | None = None


def render(report: Report) -> str:
    document = Document(
        version=FORMAT_VERSION,
        summary=report.summary,
        results=report.results,
        conclusion=report.conclusion,
    )
    return to_json(msgspec.to_builtins(document) | msgspec.to_builtins(report.extra), indent=1)


def to_json(value: Any, indent: int = -1) -> str:
    """Valid UTF-8 JSON even where a test held stray bytes, which msgspec's encoder refuses."""
    data = json.dumps(value, ensure_ascii=False).encode(errors="replace")
    return msgspec.json.format(data, indent=indent).decode() + "\n"


def read_report(path: Path) -> Report:
    try:
        keys = msgspec.json.decode(read_text(path).encode(errors="replace"), type=dict[str, Any])
        if (version := keys.get("version", FORMAT_VERSION)) != FORMAT_VERSION:
            raise InputError(f"has format version {version}; {FORMAT_VERSION} can be read", path)
        document = msgspec.convert(keys, Document)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"is not a pycheck JSON report: {error}", path) from error
    extra = {key: value for key, value in keys.items() if key not in Document.__struct_fields__}
    complete = document.summary == summarise(document.results)
    counts = None if complete else document.summary
    return Report(document.results, document.conclusion, extra, counts)
