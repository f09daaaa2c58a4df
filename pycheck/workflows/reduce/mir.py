"""Shrinking one MIR function: its instructions, blocks, live-ins, keys and IR module."""

import re
from collections.abc import Callable, Sequence
from functools import partial

from pycheck.program.mir.documents import name_of, read_fields, split_documents, split_entries
from pycheck.program.mir.syntax import strip_comments
from pycheck.workflows.reduce.search import minimise

_REGISTER = re.compile(r"\$(?:[sva]gpr\d\w*|vcc\w*|m0|scc)")
_VIRTUAL_DEF = re.compile(r"(?:undef |dead |early-clobber )*%[^=,]* = (?!IMPLICIT_DEF)")
# Without these the function would be another kind of function, or would verify too easily.
_ESSENTIAL = re.compile(
    r"(name|tracksRegLiveness|machineFunctionInfo| +(isEntryFunction|\w+(Offset|RSrc)Reg)):"
)


def reduce_mir(text: str, function: str, still_fails: Callable[[str], bool]) -> str:
    documents = list(split_documents(text))
    functions = (document for document in documents if not document.is_module)
    document = next(document for document in functions if name_of(document, "") == function)
    draft = _Draft(documents[0].content if documents[0].is_module else "", document.content)
    draft.body = list(filter(None, map(strip_comments, read_fields(document, "")[1].split("\n"))))
    draft.body = [line for line in draft.body if not line.startswith("#")]
    draft.module = _declaring_all_but(function, draft.module)
    if not still_fails(draft.text()):
        return text
    earlier = ""
    while earlier != (earlier := draft.text()):
        draft.shrink(still_fails)
    return earlier


def _declaring_all_but(function: str, module: Sequence[str]) -> list[str]:
    """Other functions lose their bodies, which would otherwise be compiled too."""
    definition = re.compile(
        r'^( *)define (?:internal |private )?(.*?@("[^"]*"|[-\w.$]+)\(.*?)(?: !dbg !\d+)? *\{'
        r"(?:.*\} *$|(?s:.*?)^ *\} *$)",
        re.MULTILINE,
    )

    def declare(match: re.Match[str]) -> str:
        return match[0] if match[3].strip('"') == function else f"{match[1]}declare {match[2]}"

    return definition.sub(declare, "\n".join(module)).splitlines()


class _Draft:
    def __init__(self, module: str, function: str) -> None:
        lines = module.split("\n")[1:]
        self.module = [line for line in lines if line.strip() and line.strip()[0] not in ";#"]
        entries = (entry for entry in split_entries(function) if not re.match(r" *body *:", entry))
        lines = [line for entry in entries for line in entry.split("\n")]
        self.keys = _logical_lines([line for line in lines if line.strip()[:1] not in ("", "#")])
        self.body: list[str] = []

    def text(self, **changed: Sequence[str]) -> str:
        parts = {"module": self.module, "keys": self.keys, "body": self.body} | changed
        module = ["--- |", *parts["module"], "..."] if parts["module"] else []
        body = [f"  {line}" if line.startswith("bb.") else f"    {line}" for line in parts["body"]]
        return "\n".join([*module, "---", *parts["keys"], "body: |", *body, "...", ""])

    def shrink(self, still_fails: Callable[[str], bool]) -> None:
        def attempt(part: str, lines: Sequence[str]) -> bool:
            return still_fails(self.text(**{part: lines}))

        inner = range(1, len(self.body) - 1)
        keep_body = partial(_keeping, self.body)
        kept = minimise(inner, lambda kept: attempt("body", keep_body(kept)))
        self.body = keep_body(kept)
        for place in reversed(range(len(self.body))):
            self.body[place : place + 1] = _plainer(self.body, place, partial(attempt, "body"))
        keep_keys = partial(_keeping_keys, self.keys)
        kept = minimise(range(len(self.keys)), lambda kept: attempt("keys", keep_keys(kept)))
        self.keys = keep_keys(kept)
        self.module = minimise(self.module, partial(attempt, "module"))


def _logical_lines(lines: Sequence[str]) -> list[str]:
    """A flow mapping that runs over several lines is one."""
    joined: list[str] = []
    for line in lines:
        if joined and joined[-1].count("{") > joined[-1].count("}"):
            joined[-1] += f" {line.strip()}"
        else:
            joined.append(line.rstrip())
    return joined


def _keeping_keys(keys: Sequence[str], places: Sequence[int]) -> list[str]:
    return [key for place, key in enumerate(keys) if place in places or _ESSENTIAL.match(key)]


def _keeping(body: Sequence[str], places: Sequence[int]) -> list[str]:
    """The body with just these lines, its first and its last. What others defined is live in."""
    kept = {0, *places, len(body) - 1}
    blocks: list[tuple[list[str], dict[str, None], list[str]]] = []
    for place, line in enumerate(body):
        if line.startswith("bb.") and place in kept:
            blocks.append(([line], {}, []))
        head, live, code = blocks[-1]
        if line.startswith("liveins:"):
            live |= dict.fromkeys(re.findall(r"\$\w+", line))
        elif place not in kept:
            defined = line.partition(" = ")[0] if " = " in line else ""
            defined += " ".join(re.findall(r"implicit-def \S+", line))
            live |= dict.fromkeys(_REGISTER.findall(defined))
        elif not line.startswith("bb."):
            (head if line.startswith("successors:") else code).append(line)
    return [line for head, live, code in blocks for line in (*head, *_liveins(list(live)), *code)]


def _plainer(body: Sequence[str], place: int, attempt: Callable[[list[str]], bool]) -> list[str]:
    """One line with as few live-ins or observed registers as it needs, or as an IMPLICIT_DEF."""
    line = body[place]

    def holds(lines: list[str]) -> bool:
        return attempt([*body[:place], *lines, *body[place + 1 :]])

    if line.startswith("liveins:"):
        names = minimise(re.findall(r"\$\w+", line), lambda kept: holds(_liveins(kept)))
        return _liveins(names)
    if re.match(r"S_NOP|S_ENDPGM", line):
        head, *uses = line.split(", ")
        return [", ".join([head, *minimise(uses, lambda kept: holds([", ".join([head, *kept])]))])]
    if (start := _VIRTUAL_DEF.match(line)) and holds([f"{start[0]}IMPLICIT_DEF"]):
        return [f"{start[0]}IMPLICIT_DEF"]
    return [line]


def _liveins(names: Sequence[str]) -> list[str]:
    return [f"liveins: {', '.join(names)}"] if names else []
