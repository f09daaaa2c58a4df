"""The YAML keys of a MIR function."""

import re
from dataclasses import dataclass

from pycheck.llvm.spelling.draft import Draft, probe_function


@dataclass(frozen=True)
class _Key:
    """A key that some builds refuse."""

    name: str
    section: str = ""
    neutral: str = r"[^\s,}]+"
    """The values that a build without the key assumes, or works out for itself."""
    other_name: str = ""
    sample: str = "false"

    @property
    def probe(self) -> str:
        setting = f"{self.name}: {self.sample}"
        return _SECTIONS[self.section].replace("KEY", setting)


_SECTIONS = {
    "": "KEY",
    "frame": "frameInfo: { KEY }",
    "info": "machineFunctionInfo: { KEY }",
    "register": "registers: [{ id: 0, class: vgpr_32, KEY }]",
}
_EMPTY = r"\[ *\]"
_KEYS = (
    _Key("noPhis"),
    _Key("isSSA"),
    _Key("noVRegs"),
    _Key("hasFakeUses"),
    _Key("hasEHCatchret", other_name="hasEHContTarget"),
    _Key("hasEHContTarget", other_name="hasEHCatchret"),
    _Key("flags", "register", _EMPTY, sample="[]"),
    _Key("framePointerPolicy", "frame", "none", sample="none"),
    _Key("noSignedZerosFPMath", "info", "false"),
    _Key("hasInitWholeWave", "info", "false"),
    _Key("isWholeWaveFunction", "info", "false"),
    _Key("hasNoWWMPoolSGPRSpillFallback", "info", "false"),
    _Key("spillPhysVGPRs", "info", _EMPTY, sample="[]"),
    _Key("maxMemoryClusterDWords", "info", "8", sample="8"),
    _Key("dynamicVGPRBlockSize", "info", "0", sample="0"),
    _Key("scratchReservedForDynamicVGPRs", "info", "0", sample="0"),
    _Key("numKernargPreloadSGPRs", "info", "0", sample="0"),
    _Key("numWaveDispatchSGPRs", "info", sample="0"),
    _Key("numWaveDispatchVGPRs", "info", sample="0"),
    _Key("minNumAGPRs", "info", sample="0"),
)
# Shrink-wrapping's points were one block each, and are lists from 22.
_NO_POINT = re.compile(rf"(?:save|restore)Point: *(''|{_EMPTY})")


def to_build(draft: Draft) -> None:
    for key in _KEYS:
        if f"{key.name}:" in draft.text and not _takes(draft, key):
            _remove(draft, key)
    if "Point:" in draft.text:
        for empty in set(_NO_POINT.findall(draft.text)):
            if not _takes(draft, _Key("savePoint", "frame", sample=empty)):
                for name in ("savePoint", "restorePoint"):
                    _remove(draft, _Key(name, neutral=re.escape(empty)))


def _takes(draft: Draft, key: _Key) -> bool:
    return probe_function(draft.build, keys=key.probe).status == 0


def _remove(draft: Draft, key: _Key) -> None:
    neutral = re.compile(rf"[ \t]*(?:{key.neutral})(?=[\s,}}]|$)(?:[ \t]*,)?")
    module_end = _module_end(draft.text)
    pieces, done = [], 0
    for found in re.finditer(rf"{key.name}:", draft.text):
        start = found.start()
        before = draft.text[draft.text.rfind("\n", 0, start) + 1 : start]
        if start < module_end or not re.fullmatch(r"(?:[^#;]*[{,])?[ \t]*", before):
            continue
        pieces.append(draft.text[done:start])
        if key.other_name:
            pieces.append(f"{key.other_name}:")
            done = found.end()
            draft.note(f"key {key.name} to {key.other_name}")
        elif value := neutral.match(draft.text, found.end()):
            done = value.end()
            draft.note(f"away the key {key.name}")
        else:
            raise draft.lacking(f"MIR key {key.name}")
    draft.text = "".join([*pieces, draft.text[done:]])


def _module_end(text: str) -> int:
    found = re.search(r"^(?:---(?! *\|)|name *:)", text, re.MULTILINE)
    return found.start() if found else 0
