"""A MIR file's YAML documents: the IR module, then one for each function."""

import json
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise
from typing import Any

from pycheck.base.errors import InputError
from pycheck.base.yamltext import load_yaml

_MARKER = re.compile(r"\n(?:---|\.\.\.)(?=\s|\Z)")
_CONTENT = re.compile(r"^([ \t]*)([^\s#])", re.MULTILINE)
_NAME = re.compile(r"^name:.*", re.MULTILINE)
_LITERAL_BODY = re.compile(r" *body[ \t]*:\s*\|[-+\d]*[ \t]*(?:#.*)?\n?")
# Without these registers, frame lowering crashes on a function that needs a frame pointer.
_IDLE = """\
machineFunctionInfo: {stackPtrOffsetReg: $sgpr32, frameOffsetReg: $sgpr33}
body: |
  bb.0:
    S_ENDPGM 0
..."""


@dataclass(frozen=True, slots=True)
class Document:
    line: int
    text: str
    """From its `---` up to the next document's."""
    content: str
    """Without the markers."""

    @property
    def is_module(self) -> bool:
        return self.content.lstrip().startswith("|")


def split_documents(text: str) -> Iterator[Document]:
    """The documents that hold more than comments."""
    text = f"\n{text}"
    starts = [0, *(marker.start() for marker in _MARKER.finditer(text, 1)), len(text)]
    line = 1
    for start, end in pairwise(starts):
        whole = text[start + 1 : end + 1]
        content = whole[3:] if _MARKER.match(text, start) else whole
        if _CONTENT.search(content):
            closing = "...\n" if text.startswith("\n...", end) else ""
            yield Document(line, whole + closing, content)
        line += whole.count("\n")


def name_of(document: Document, file: str) -> str:
    """Found without reading the other keys."""
    key = _NAME.search(document.content)
    fields = read_fields(replace(document, content=key[0]) if key else document, file)[0]
    if "name" not in fields:
        raise InputError("a MIR function needs a `name:`", file, document.line)
    return str(fields["name"])


def function_lines(text: str, file: str) -> dict[str, int]:
    """Where each function starts, by name."""
    documents = (document for document in split_documents(text) if not document.is_module)
    return {name_of(document, file): document.line for document in documents}


def keep_functions(text: str, names: Collection[str]) -> str:
    """The file with only these functions, each on its own lines, so that messages stay right.

    The other functions of an IR module stay too, but do nothing.
    """
    documents = list(split_documents(text))
    kept, line, idle = [], 1, []
    for document in documents:
        if document.is_module or (name := name_of(document, "")) in names:
            kept += ["\n" * (document.line - line), document.text]
            line = document.line + document.text.count("\n")
        elif documents[0].is_module:
            idle.append(f"\n---\nname: {json.dumps(name)}\n{_IDLE}")
    return "".join([*kept, *idle, "\n" if idle else ""])


def split_entries(content: str) -> list[str]:
    """A document's text, cut before each top-level key."""
    first = _CONTENT.search(content)
    return re.split(rf"\n(?={first[1] if first else ''}\w+[ \t]*:)", content)


def read_fields(document: Document, file: str) -> tuple[dict[str, Any], str, int]:
    """A function's keys, its body, and the line on which the body starts.

    Each top-level key is parsed by itself and remembered, since most are the same in every
    function. The values are shared: never change them.
    """
    fields: dict[str, Any] = {}
    body, body_line, line = "", document.line, document.line
    for entry in split_entries(document.content):
        if opening := _LITERAL_BODY.match(entry):
            body, body_line = entry[opening.end() :], line + opening[0].count("\n")
        else:
            try:
                fields.update(_load_entry(entry))
            except InputError as error:
                raise InputError(error.message, file, line + (error.line or 0)) from error
            if "body" in fields:
                body, body_line = str(fields.pop("body") or ""), line
        line += entry.count("\n") + 1
    return fields, body, body_line


@lru_cache(maxsize=4096)
def _load_entry(entry: str) -> dict[str, Any]:
    if name := re.fullmatch(r"name:\s+([\w.$]+)\s*", entry):
        return {"name": name[1]}  # YAML would make `true` or `010` something else
    loaded = load_yaml(entry.expandtabs(), "", 0) or {}
    if not isinstance(loaded, dict):
        raise InputError("expected a MIR function, with `name:` and `body:`", "", 0)
    return loaded
