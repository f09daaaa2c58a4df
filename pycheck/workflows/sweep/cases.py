"""One generated function, and the MIR file that holds a batch of them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from textwrap import dedent
from typing import NamedTuple

_ALLOCATABLE = re.compile(r"\$(?:[sva]gpr\d\w*|vcc\w*|m0|scc)")
_HALF = re.compile(r"_(lo|hi)16$")


class Setting(NamedTuple):
    """What cases must share to go through one `llc` run."""

    mcpu: str
    mattr: str
    passes: tuple[str, ...]
    module: str


@dataclass(frozen=True)
class Case:
    code: str | Sequence[str]
    """MIR, as one text or as lines; empty lines are dropped. `bb.0:` is implied."""
    _: KW_ONLY
    mcpu: str
    passes: str | Sequence[str]
    mattr: str = ""
    live_in: Sequence[str] | None = None
    """The registers live into each block; by default, all that the code names."""
    is_kernel: bool = True
    information: Sequence[str] = ()
    """Further lines of `machineFunctionInfo`."""
    stack: Sequence[str] = ()
    """The frame objects, each as `size: 8, alignment: 4`."""
    attributes: str = ""
    """Those of the IR function."""
    module: str = ""
    """IR that the code refers to, such as globals and alias scopes."""

    @property
    def setting(self) -> Setting:
        passes = self.passes.split(",") if isinstance(self.passes, str) else self.passes
        return Setting(self.mcpu, self.mattr, tuple(passes), self.module)

    def document(self, name: str) -> str:
        code = self.code if isinstance(self.code, str) else "\n".join(self.code)
        lines = [line for line in map(str.strip, code.split("\n")) if line]
        live = self.live_in
        if live is None:
            live = list({_HALF.sub("", name): None for name in _ALLOCATABLE.findall(code)})
        liveins = f"\n    liveins: {', '.join(live)}" if live else ""
        body = [
            f"  {line}{liveins}" if line.startswith("bb.") else f"    {line}"
            for line in (lines if code.lstrip().startswith("bb.") else ["bb.0:", *lines])
        ]
        stack = [f"  - {{ id: {number}, {item} }}" for number, item in enumerate(self.stack)]
        information = [f"isEntryFunction: {str(self.is_kernel).lower()}", *self.information]
        head = ["---", f"name: {name}", "tracksRegLiveness: true", *(stack and ["stack:", *stack])]
        head += ["machineFunctionInfo:", *(f"  {line}" for line in information), "body: |"]
        return "\n".join([*head, *body, "...\n"])


def mir_file(cases: Mapping[str, Case]) -> str:
    """The functions, by name, of cases that share a setting."""
    documents = "".join(case.document(name) for name, case in cases.items())
    if not any(case.attributes or case.module for case in cases.values()):
        return documents
    lines = dedent(next(iter(cases.values())).module).strip().splitlines()
    for name, case in cases.items():
        convention = "amdgpu_kernel " if case.is_kernel else ""
        lines.append(f"define {convention}void @{name}() {case.attributes} {{ ret void }}")
    return "".join(["--- |\n", *(f"  {line}\n" for line in lines), "...\n", documents])


def registers(bank: str, first: int, count: int = 1) -> str:
    """`registers("v", 2, 2)` is `$vgpr2_vgpr3`."""
    return "$" + "_".join(f"{bank}gpr{first + step}" for step in range(count))
