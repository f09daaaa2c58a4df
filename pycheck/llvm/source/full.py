"""Full builds, by CMake and Ninja or by the user's command, in a folder that is reused."""

import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pycheck.base.errors import PycheckError
from pycheck.base.files import write_atomically
from pycheck.llvm.fingerprints import digest
from pycheck.llvm.source.log import BuildError, BuildLog
from pycheck.llvm.source.snapshot import Snapshot
from pycheck.llvm.source.store import locked, source_home
from pycheck.llvm.source.toolchain import Toolchain

_LEFT_OUT = (
    "ENABLE_BINDINGS ENABLE_LIBEDIT ENABLE_LIBPFM ENABLE_LIBXML2 ENABLE_PLUGINS ENABLE_WARNINGS"
    " ENABLE_ZLIB ENABLE_ZSTD INCLUDE_BENCHMARKS INCLUDE_DOCS INCLUDE_EXAMPLES INCLUDE_RUNTIMES"
    " INCLUDE_TESTS"
)
_OPTIONS = {
    "CMAKE_BUILD_TYPE": "Release",
    "CMAKE_EXE_LINKER_FLAGS": "-s",
    "LLVM_TARGETS_TO_BUILD": "AMDGPU",
    "LLVM_DEFAULT_TARGET_TRIPLE": "amdgcn-amd-amdhsa",
    "LLVM_ENABLE_ASSERTIONS": "ON",
    "LLVM_OPTIMIZED_TABLEGEN": "ON",
    "LLVM_APPEND_VC_REV": "OFF",
    **{f"LLVM_{part}": "OFF" for part in _LEFT_OUT.split()},
}
_FOR_TABLEGEN = re.compile(r"LLVM_INCLUDE_|LLVM_USE_LINKER|CMAKE_(C|CXX)_COMPILER$")
# What ccache needs to serve precompiled headers, and files that were checked out a moment ago.
_CCACHE = {
    "CCACHE_DEPEND": "1",
    "CCACHE_SLOPPINESS": "pch_defines,time_macros,include_file_mtime,include_file_ctime",
}


@dataclass(frozen=True)
class FullBuild:
    source: Snapshot
    toolchain: Toolchain
    optimization: int
    cmake_options: tuple[str, ...]
    tablegen: Path | None
    """A ready llvm-tblgen made from the same code. Without it, one is built."""

    @property
    def key(self) -> str:
        settings = (_OPTIONS, self.toolchain.banner, self.optimization, self.cmake_options)
        return digest("full", settings, self.source.content_of())

    def make(self, tools: Sequence[str], into: Path, log: BuildLog, jobs: int) -> None:
        space = source_home() / "full"
        if self.optimization or self.cmake_options:
            space = space.with_name(f"full-{digest(self.optimization, self.cmake_options)[:12]}")
        environment = _CCACHE | {"PYCHECK_CCACHE": self.toolchain.ccache or ""}
        with locked(space):
            self.source.only().check_out(space / "tree")
            self._configure(space, log)
            log.run_with_progress(["ninja", f"-j{jobs}", *tools], space / "build", environment)
            for tool in tools:
                shutil.copy(space / "build/bin" / tool, into)

    def _configure(self, space: Path, log: BuildLog) -> None:
        """Only when the options change: Ninja runs CMake again when LLVM's own files do."""
        options = [f"-D{name}={value}" for name, value in self._options(space).items()]
        command = ["cmake", "-GNinja", "-Stree/llvm", "-Bbuild", *options, *self.cmake_options]
        stamp = space / "build/configured"
        if stamp.exists() and stamp.read_text() == digest(command):
            return
        for stale in (stamp, space / "build/CMakeCache.txt"):
            stale.unlink(missing_ok=True)
        log.run(command, space)
        write_atomically(stamp, digest(command))

    def _options(self, space: Path) -> dict[str, str | Path]:
        toolchain, level = self.toolchain, f"-O{self.optimization}"
        options: dict[str, str | Path | None] = {
            **_OPTIONS,
            "CMAKE_C_COMPILER": toolchain.cc,
            "CMAKE_CXX_COMPILER": toolchain.cxx,
            "CMAKE_C_FLAGS_RELEASE": level,
            "CMAKE_CXX_FLAGS_RELEASE": f"{level} -w",
            "CMAKE_CXX_COMPILER_LAUNCHER": toolchain.ccache,
            "LLVM_USE_LINKER": "lld" if toolchain.has_lld else None,
            "LLVM_TABLEGEN": self.tablegen,
        }
        if self.tablegen is None:
            # llvm-tblgen gets a CMake build of its own, which inherits little from this one.
            inherited = {name: options[name] for name in options if _FOR_TABLEGEN.match(name)}
            flags = [f"-D{name}={value}" for name, value in inherited.items() if value]
            options["CROSS_TOOLCHAIN_FLAGS_NATIVE"] = ";".join(
                [*flags, "-DCMAKE_CXX_FLAGS_RELEASE=-O1"]
            )
        if toolchain.is_clang:
            options |= {
                "CMAKE_CXX_FLAGS_RELEASE": f"{level} -w -Xclang -fno-pch-timestamp",
                "CMAKE_CXX_COMPILER_LAUNCHER": _install("compile.sh", space),
                "CMAKE_PROJECT_LLVM_INCLUDE": _install("precompile.cmake", space),
            }
        return {name: value for name, value in options.items() if value}


def _install(name: str, space: Path) -> Path:
    """Copies one of this package's files, so that the build folder outlives an upgrade."""
    content, copy = Path(__file__).with_name(name).read_bytes(), space / name
    if not copy.exists() or copy.read_bytes() != content:
        write_atomically(copy, content)
    copy.chmod(0o755)
    return copy


@dataclass(frozen=True)
class CommandBuild:
    """The user's shell command, which leaves its tools in $PYCHECK_BUILD_DIR."""

    source: Snapshot
    command: str
    project: Path

    @property
    def key(self) -> str:
        return digest("command", self.command, str(self.project), self.source.tree)

    def make(self, tools: Sequence[str], into: Path, log: BuildLog, jobs: int) -> None:
        space = source_home() / f"command-{digest(self.command, str(self.project))[:12]}"
        build = space / "build"
        environment = {
            "PYCHECK_BUILD_DIR": str(build),
            "PYCHECK_PROJECT_DIR": str(self.project),
            "PYCHECK_TOOLS": " ".join(tools),
            "PYCHECK_JOBS": str(jobs),
        }
        with locked(space):
            self.source.check_out(space / "tree")
            build.mkdir(exist_ok=True)
            # A command that hides its failure must not pass off the last commit's tools.
            for tool in tools:
                for place in (build, build / "bin"):
                    (place / tool).unlink(missing_ok=True)
            log.run_with_progress(["sh", "-ec", self.command], space / "tree", environment)
            self._collect(build, tools, into, log)

    def _collect(self, build: Path, tools: Sequence[str], into: Path, log: BuildLog) -> None:
        made = build / "bin" if (build / "bin").is_dir() else build
        if missing := [tool for tool in tools if not shutil.which(made / tool)]:
            raise BuildError(
                f"does not build (log: {log.path})\n"
                f"the command left no {', '.join(missing)} in $PYCHECK_BUILD_DIR/bin"
            )
        if any(build.glob("lib/libLLVM*.so*")):
            raise PycheckError(
                "the build command makes shared LLVM libraries, which the next build would replace"
                " under this one: turn BUILD_SHARED_LIBS and LLVM_BUILD_LLVM_DYLIB off"
            )
        for tool in tools:
            shutil.copy(made / tool, into)
