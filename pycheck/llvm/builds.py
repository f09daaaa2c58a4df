"""LLVM builds: finding the one that a user names, and asking it what it is."""

import datetime
import os
import re
import shutil
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from packaging.version import Version

from pycheck.base.config import Config
from pycheck.base.errors import PycheckError
from pycheck.llvm.fingerprints import digest, program_fingerprint, remember
from pycheck.llvm.pins.catalogue import (
    default_pins,
    find_pin,
    is_pin_file,
    read_pin,
    unknown_pin_hint,
)
from pycheck.llvm.pins.layout import find_bin, require_bin
from pycheck.llvm.pins.model import Pin
from pycheck.llvm.pins.pruning import note_use
from pycheck.llvm.process import Completed, run_tool

PROBE_SECONDS = 60
_Words = tuple[str, ...]
_TRIPLE = "-mtriple=amdgcn-amd-amdhsa"
# Killed from outside, or never started: that says nothing about the build.
_NO_ANSWER = {-2, -9, -15, 126, 127, 130, 137, 143}


@dataclass(frozen=True)
class Build:
    """A folder of LLVM tools. Each fact is found out when first wanted, and kept."""

    name: str
    """As the user gave it."""
    bin: Path
    fixed: frozenset[str] = frozenset()
    """The ids of the known bugs whose fixes it has taken."""
    locked: str | None = None
    """The hash of the files that it was installed from, if it is an installed pin."""
    origin: str = ""
    """A package version or commit that says more than `llc --version` does."""
    _answers: dict[_Words, Completed] = field(default_factory=dict, repr=False, compare=False)
    _pipelines: dict[_Words, list[str]] = field(default_factory=dict, repr=False, compare=False)

    def find_tool(self, name: str) -> Path | None:
        found = shutil.which(self.bin / name)
        return Path(found) if found else None

    def tool(self, name: str) -> Path:
        if found := self.find_tool(name):
            return found
        raise PycheckError(f"LLVM build '{self.name}' has no {name} in {self.bin}")

    def tool_fingerprint(self, name: str) -> str | None:
        """Changes with the tool or its libraries. None where that cannot be told."""
        if self.locked:
            return digest(self.locked, name)
        return program_fingerprint(self.tool(name), os.environ.get("LD_LIBRARY_PATH", ""))

    @cached_property
    def fingerprint(self) -> str | None:
        """That of `llc`."""
        return self.tool_fingerprint("llc")

    def probe(self, *arguments: str, input: str = "") -> Completed:
        """What `llc` answers to a small question. The same build is never asked twice."""

        def ask() -> Completed:
            answer = run_tool([self.tool("llc"), *arguments], input=input, timeout=PROBE_SECONDS)
            if answer.status in _NO_ANSWER:
                raise PycheckError(f"llc of '{self.name}' did not run: {answer.stderr.strip()}")
            return answer

        question = (*arguments, input)
        if question not in self._answers:
            key = digest(self.fingerprint, arguments, input)
            self._answers[question] = remember(key, Completed, ask) if self.fingerprint else ask()
        return self._answers[question]

    @cached_property
    def _banner(self) -> str:
        answer = self.probe("--version")
        if not re.search(r"LLVM version \d+\.\d+", answer.stdout):
            said = (answer.stderr or answer.stdout).strip()
            raise PycheckError(f"{self.tool('llc')} does not give an LLVM version: {said}")
        return answer.stdout

    @cached_property
    def version(self) -> Version:
        """A snapshot is `24.0.0.devYYYYMMDD`, or `24.0.0.dev0` if its date is not known."""
        release, suffix = re.findall(r"LLVM version (\d+(?:\.\d+)+)(\S*)", self._banner)[0]
        version = Version(release)
        # Since 18, releases start at X.1.0: whatever calls itself X.0 was cut from main.
        if suffix.startswith("git") or (version.major >= 18 and version.minor == 0):
            return Version(f"{release}.dev{f'{self.date:%Y%m%d}' if self.date else 0}")
        return version

    @cached_property
    def _revision(self) -> str:
        return " ".join([self.origin, *re.findall(r"LLVM version (.*)", self._banner)])

    @property
    def date(self) -> datetime.date | None:
        """Of the commit that it was built from, where it tells."""
        found = re.search(r"(?<![0-9a-f])20\d\d-?[01]\d-?[0-3]\d", self._revision)
        try:
            return datetime.date.fromisoformat(found[0]) if found else None
        except ValueError:
            return None

    @property
    def commit(self) -> str | None:
        found = re.search(r"\b(?=\d*[a-f])[0-9a-f]{8,40}\b", self._revision)
        return found[0] if found else None

    @property
    def assertions(self) -> bool:
        return "with assertions" in self._banner

    @property
    def default_triple(self) -> str:
        return "".join(re.findall(r"Default target: (\S+)", self._banner))

    @cached_property
    def architectures(self) -> frozenset[str]:
        """The registered targets as `llc` names them: `amdgcn`, `r600`, `x86-64`."""
        return frozenset(re.findall(r"^ {4}(\S+) +- ", self._banner, re.MULTILINE))

    @cached_property
    def processors(self) -> frozenset[str]:
        return self._target_help("CPUs")

    @cached_property
    def features(self) -> frozenset[str]:
        """The names that `-mattr` takes."""
        return self._target_help("features")

    def _target_help(self, section: str) -> frozenset[str]:
        listing = self.probe(_TRIPLE, "-mcpu=help").stderr
        rows = listing.partition(f"Available {section} for this target:\n\n")[2].split("\n\n")[0]
        return frozenset(re.findall(r"^ +(\S+) +- ", rows, re.MULTILINE))

    def pipeline(self, *flags: str) -> list[str]:
        """The passes that `llc` runs with these flags, in order; none if it refuses the flags."""
        if flags not in self._pipelines:
            triple = [] if any(re.match("--?mtriple", flag) for flag in flags) else [_TRIPLE]
            answer = self.probe(*triple, *flags, "-debug-pass=Arguments", "-filetype=null")
            lines = re.findall(r"^Pass Arguments: (.*)", answer.stderr, re.MULTILINE)
            self._pipelines[flags] = [word[1:] for line in lines for word in line.split()]
        return self._pipelines[flags]

    @cached_property
    def passes(self) -> Collection[str]:
        """The names that `-run-pass` takes."""
        return _Passes(self)


@dataclass
class _Passes(Collection[str]):
    """`llc` cannot list its passes. So `in` asks about one, and iterating gives its pipelines'."""

    build: Build

    def __contains__(self, name: object) -> bool:
        if name in self.build.pipeline("-O3"):
            return True
        answer = self.build.probe(_TRIPLE, "-x=mir", f"-run-pass={name}", "-filetype=null")
        return "is not registered" not in answer.stderr

    def __iter__(self) -> Iterator[str]:
        pipelines = [("-O3",), ("-O0",), ("-O3", "-global-isel")]
        return iter({name: None for flags in pipelines for name in self.build.pipeline(*flags)})

    def __len__(self) -> int:
        return sum(1 for _ in self)


def resolve_builds(specs: Sequence[str], config: Config) -> list[Build]:
    """The builds named, else those configured, else the default set. Installs what is lacking."""
    start = Path() if specs else config.root
    # Every name is looked up before anything is fetched.
    found = {spec: find_build(spec, start, config) for spec in wanted_builds(specs, config)}
    return [_make_build(spec, place, config) for spec, place in found.items()]


def wanted_builds(specs: Sequence[str], config: Config) -> Sequence[str]:
    return specs or config.llvm or default_pins()


def find_build(spec: str, start: Path, config: Config) -> Pin | Path:
    """The pin or bin folder that a name means. A relative path is taken from `start`."""
    path = start / os.path.expanduser(spec)  # noqa: PTH111
    if is_pin_file(path):
        return read_pin(path.absolute())
    pin, bin = find_pin(spec, config), find_bin(path) if spec else None
    if pin and bin:
        raise PycheckError(f"'{spec}' is both a pin and a folder: write ./{spec} or {pin.file}")
    if pin or (spec and path.exists()):
        return pin or require_bin(path)
    raise PycheckError(f"'{spec}' is neither a pin nor a folder {unknown_pin_hint(spec, config)}")


def _make_build(name: str, place: Pin | Path, config: Config) -> Build:
    if isinstance(place, Path):
        build = Build(name, place, config.fixes_of(name))
    else:
        installed = place.install(config)
        note_use(place)
        fixed = config.fixes_of(name, place.name).union(place.fixed)
        build = Build(name, installed.bin, fixed, installed.locked, installed.origin)
    if "amdgcn" not in build.architectures:
        raise PycheckError(f"LLVM build '{name}' was made without the AMDGPU back end")
    return build
