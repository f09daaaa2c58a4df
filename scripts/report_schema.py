"""Prints the JSON report's schema, which is published as docs/report.schema.json."""

import json
from typing import Any

import msgspec

from pycheck.report.json_report import FORMAT_VERSION, Document

BOUNDARY = {
    "description": "From `pycheck bisect`: where the verdict changes, if that was found.",
    "type": ["object", "null"],
    "properties": {
        "before": {"type": "string"},
        "after": {"type": "array", "items": {"type": "string"}},
    },
    "required": ["before", "after"],
}
PASS = {
    "description": "From `pycheck blame`: the pass that answers for the fault, if there is one.",
    "type": ["string", "null"],
}


def report_schema() -> dict[str, Any]:
    definitions = msgspec.json.schema(Document)["$defs"]
    document = definitions.pop("Document")
    document["properties"] |= {
        "version": {"const": FORMAT_VERSION},
        "boundary": BOUNDARY,
        "pass": PASS,
    }
    for name in ("Result", "Finding", "Mark"):  # these are written with every key
        definitions[name]["required"] = list(definitions[name]["properties"])
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return dialect | document | {"title": "pycheck report", "$defs": definitions}


if __name__ == "__main__":
    print(json.dumps(report_schema(), indent=2))
