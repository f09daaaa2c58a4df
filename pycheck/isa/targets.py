"""Processors and their features, under LLVM's names."""

import json
import re
from dataclasses import dataclass
from functools import cache

from pycheck.base.errors import PycheckError, did_you_mean
from pycheck.isa.tables import TABLES

DEFAULT_TRIPLE = "amdgcn-amd-amdhsa"
BOUNDARY_CULL = "amdgpu-sgpr-hazard-boundary-cull"
"""The convention by which code makes the hardware forget its SGPR reads before it hands over."""

# Rules name families, never processors, so a processor that joins one gets all of its rules. A
# generic name stands in each family whose faults its code must avoid.
GFX908 = ("gfx908",)
GFX90A = ("gfx90a",)
GFX942 = ("gfx942",)
GFX950 = ("gfx950",)
GFX10 = ("gfx1030", "gfx10-3-generic")
GFX1100 = ("gfx1100", "gfx11-generic")
GFX1150 = ("gfx1150", "gfx11-generic")
GFX1200 = ("gfx1200", "gfx1201", "gfx12-generic")
GFX1250 = ("gfx1250", "gfx12-5-generic")

GFX940_FAMILY = (*GFX942, *GFX950, "gfx9-4-generic")
GFX90A_ON = (*GFX90A, *GFX940_FAMILY)
GFX9 = (*GFX908, *GFX90A_ON)
GFX11 = tuple(sorted({*GFX1100, *GFX1150}, key=lambda name: ("generic" in name, name)))

SUPPORTED = (*GFX9, *GFX10, *GFX11, *GFX1200, *GFX1250)
"""The processors that the checkers know. On any other they are inconclusive."""

# Processors that the table lacks, and the nearest that it has.
_RELATIVES = {
    **dict.fromkeys(("gfx940", "gfx941"), "gfx942"),
    **dict.fromkeys(("gfx1154", "gfx1170", "gfx1171", "gfx1172", "gfx11-7-generic"), "gfx1150"),
    **dict.fromkeys(("gfx12-5-generic", "gfx1250-strict", "gfx1310", "gfx13-generic"), "gfx1250"),
}
_CODE_NAMES = {"tahiti": 600, "pitcairn": 601, "verde": 601, "oland": 602, "hainan": 602}
_CODE_NAMES |= {"kaveri": 700, "hawaii": 701, "kabini": 703, "mullins": 703, "bonaire": 704}
_CODE_NAMES |= {"carrizo": 801, "iceland": 802, "tonga": 802, "tongapro": 805, "stoney": 810}
_CODE_NAMES |= {"fiji": 803, "polaris10": 803, "polaris11": 803}
_GENERATIONS = {"gfx12": 12, "gfx11": 11, "gfx10": 10, "gfx9": 9}
_GENERATIONS |= {"volcanic-islands": 8, "sea-islands": 7}


@dataclass(frozen=True, slots=True)
class Target:
    processor: str
    mattr: str
    """The features that were asked for, as `-mattr` takes them."""
    triple: str
    features: frozenset[str]
    generation: int
    """6 to 12; gfx90a is 9 and gfx1250 is 12."""
    wave_size: int
    xnack: bool | None
    """Whether memory instructions can be replayed; None if the code must work either way."""

    def has(self, feature: str) -> bool:
        return feature in self.features

    @property
    def is_supported(self) -> bool:
        return self.processor in SUPPORTED

    def with_features(self, mattr: str) -> Target:
        """The same processor with more features turned on or off."""
        return parse_target(self.processor, f"{self.mattr},{mattr}", self.triple)

    def __str__(self) -> str:
        return self.processor


@cache
def _tables() -> dict[str, dict[str, str]]:
    tables: dict[str, dict[str, str]] = json.loads((TABLES / "processors.json").read_text())
    return tables


def processor_names() -> list[str]:
    return [*_tables()["processors"], *_RELATIVES]


def processor_of_triple(triple: str) -> str | None:
    """`amdgpu12.50-amd-amdhsa` names gfx1250, and `amdgpu11` names gfx11-generic."""
    match = re.match(r"amdgpu(\d+)(?:\.(\w+))?(?:-|$)", triple)
    if not match:
        return None
    major, rest = match.groups("")
    return f"gfx{major}{rest}" if len(rest) == 2 else f"gfx{major}{rest and '-'}{rest}-generic"


@cache
def parse_target(mcpu: str, mattr: str = "", triple: str = DEFAULT_TRIPLE) -> Target:
    """`mcpu` is a processor or a target id such as `gfx942:xnack-`."""
    processor, *settings = mcpu.strip().lower().split(":")
    if processor in _CODE_NAMES:
        processor = f"gfx{_CODE_NAMES[processor]}"
    if processor not in processor_names():
        hint = did_you_mean(processor, processor_names())
        raise PycheckError(f"unknown processor '{processor}'{hint}")
    for setting in settings:
        if not re.fullmatch(r"(xnack|sramecc)[+-]", setting):
            raise PycheckError(f"'{setting}' in '{mcpu}' is not xnack or sramecc with + or -")
    flags = [setting[-1] + setting[:-1] for setting in settings]
    flags += [flag if flag[0] in "+-" else f"+{flag}" for flag in re.findall(r"[^\s,]+", mattr)]
    switches = {flag[1:].lower(): flag[0] == "+" for flag in flags}
    features = _features(_RELATIVES.get(processor, processor), switches)
    generation = next((number for name, number in _GENERATIONS.items() if name in features), 6)
    wave_size = 64 if generation < 10 or "wavefrontsize64" in features else 32
    features = features - {"wavefrontsize32", "wavefrontsize64"} | {f"wavefrontsize{wave_size}"}
    xnack = switches.get("xnack") if "xnack-support" in features else False
    return Target(processor, ",".join(flags), triple, features, generation, wave_size, xnack)


def _features(processor: str, switches: dict[str, bool]) -> frozenset[str]:
    implied = _tables()["features"]
    pending = _tables()["processors"][processor].split()
    pending += [name for name, is_on in switches.items() if is_on]
    features = set()
    while pending:
        if (feature := pending.pop()) not in features:
            features.add(feature)
            pending += implied.get(feature, "").split()
    return frozenset(feature for feature in features if switches.get(feature, True))
