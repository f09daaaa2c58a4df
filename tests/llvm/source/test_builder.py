"""Overlay and full builds of a toy back end, whose llc prints the sum of its parts."""

import subprocess
from dataclasses import replace

import pytest

from pycheck.base.config import Config
from pycheck.base.errors import PycheckError
from pycheck.llvm.builds import Build
from pycheck.llvm.source.builder import Builder
from pycheck.llvm.source.foundation import Foundation
from pycheck.llvm.source.git import Repository
from pycheck.llvm.source.history import History
from pycheck.llvm.source.log import BuildError
from pycheck.llvm.source.toolchain import find_toolchain
from tests.fake_llvm import BACK_END, Repo

RULES = """set(LLVM_TARGET_DEFINITIONS Toy.td)
tablegen(LLVM ToyGen.inc -gen-toy)
add_llvm_target(AMDGPUCodeGen {})
"""
TOY = {
    f"{BACK_END}/CMakeLists.txt": RULES.format("A.cpp B.cpp C.cpp"),
    f"{BACK_END}/Toy.td": "#define TABLE 100\n",
    f"{BACK_END}/Inner.h": "#define INNER 10\n",
    f"{BACK_END}/Outer.h": '#include "Inner.h"\n',
    f"{BACK_END}/A.cpp": "int a() { return 1; }\n",
    f"{BACK_END}/B.cpp": '#include "Outer.h"\nint b() { return INNER; }\n',
    f"{BACK_END}/C.cpp": '#include "ToyGen.inc"\n// "Inner.h"\nint c() { return TABLE; }\n',
    "llvm/tools/llc/CMakeLists.txt": "set(X AllTargetsCodeGens)\nadd_llvm_tool(llc llc.cpp)\n",
    "llvm/tools/llc/llc.cpp": "int a(), b(), c();\nint main() { return a() + b() + c(); }\n",
    "llvm/lib/CodeGen/Common.cpp": "",
    "llvm/CMakeLists.txt": """cmake_minimum_required(VERSION 3.20)
project(Toy CXX)
file(GLOB sources lib/Target/AMDGPU/*.cpp lib/CodeGen/*.cpp tools/llc/*.cpp)
configure_file(lib/Target/AMDGPU/Toy.td ToyGen.inc COPYONLY)
add_executable(llc ${sources})
target_include_directories(llc PRIVATE ${CMAKE_BINARY_DIR})
set_target_properties(llc PROPERTIES RUNTIME_OUTPUT_DIRECTORY bin)
""",
}
PROGRAMS = {
    "llc": "echo LLVM version 22.1.8",
    "llvm-config": "echo -std=c++17",
    "llvm-tblgen": 'cp "$5" "${6#-o=}"',
}


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """The toy as a distribution would install it."""
    repo = Repo(tmp_path_factory.mktemp("prefix"))
    repo.write(TOY | {f"bin/{name}": f"#!/bin/sh\n{body}\n" for name, body in PROGRAMS.items()})
    script = f"""chmod +x bin/*; mkdir lib; cd {BACK_END}; cp Toy.td ToyGen.inc
        for file in *.cpp; do c++ -c $file -o $file.o; done
        ar rs {repo.root}/lib/libLLVMAMDGPUCodeGen.a *.o"""
    subprocess.run(["sh", "-ec", script], cwd=repo.root, check=True)
    return repo.root


class Toy:
    def __init__(self, folder, prefix, monkeypatch):
        self.repo = Repo(folder)
        self.history = History(Repository.at(folder))
        self.files = dict(TOY)
        source = self.history.snapshot(self.repo.commit(TOY))
        foundation = Foundation(Build("toy", prefix / "bin"), prefix, source)
        monkeypatch.setattr(Builder, "foundation", lambda *_: foundation)
        self.builder = Builder(Config(), jobs=1)
        self.logs = folder.parent / "home/source-v1/logs"

    def build(self, **changes):
        """Changes files of the back end, as in `A_cpp="..."`, and gives what llc then returns."""
        files = {f"{BACK_END}/{name.replace('_', '.')}": text for name, text in changes.items()}
        rules = f"{BACK_END}/CMakeLists.txt"
        commit = self.repo.commit({rules: (self.repo.root / rules).read_text()} | files)
        for log in self.logs.glob("*"):
            log.unlink()
        build = self.builder.build(self.history.snapshot(commit), "toy")
        return subprocess.run([build.tool("llc")]).returncode

    @property
    def how(self):
        return self.builder.notes["toy"]

    @property
    def compiled(self):
        log = "".join(log.read_text() for log in self.logs.glob("*"))
        return [name for name in "ABCD" if f"-c {BACK_END}/{name}.cpp" in log]


@pytest.fixture
def toy(tmp_path, prefix, monkeypatch):
    return Toy(tmp_path / "toy", prefix, monkeypatch)


def test_an_overlay_compiles_only_what_reads_a_changed_file(toy):
    assert (toy.build(A_cpp="int a() { return 2; }"), toy.compiled) == (112, ["A"])
    assert (toy.build(Inner_h="#define INNER 20"), toy.compiled) == (122, ["B"])
    assert (toy.build(Toy_td="#define TABLE 200"), toy.compiled) == (222, ["C"])
    assert toy.how == "overlay on toy"


def test_source_files_may_come_and_go(toy):
    rules = RULES.format("B.cpp C.cpp D.cpp")
    assert toy.build(CMakeLists_txt=rules, A_cpp=None, D_cpp="int a() { return 5; }") == 115
    with pytest.raises(BuildError, match="undefined"):
        toy.build(D_cpp="")  # the pin's own a() must not stand in


def test_the_same_content_is_built_once(toy):
    toy.build(A_cpp="int a() { return 2; }")
    toy.repo.write({"llvm/test/new.mir": "", "clang/lib/Sema.cpp": ""})
    assert (toy.build(), list(toy.logs.iterdir())) == (112, [])


def test_unchanged_source_is_the_pin_itself(toy):
    toy.repo.write({"llvm/README.md": ""})
    assert (toy.build(), toy.how) == (0, "the pin toy, which has the same source")


def test_a_compile_error_is_quoted_and_leaves_no_build(toy):
    for _ in range(2):
        with pytest.raises(BuildError, match=r"(?s)log: .*A\.cpp:1:.*error"):
            toy.build(A_cpp="int a() { return nothing; }")


def test_a_change_outside_the_back_end_is_built_in_full_in_one_folder(toy):
    toy.repo.write({"llvm/lib/CodeGen/Common.cpp": "int unused;"})
    assert toy.build() == 111
    assert "outside the back end: llvm/lib/CodeGen/Common.cpp" in toy.how
    assert toy.build(A_cpp="int a() { return 3; }") == 113
    [log] = toy.logs.glob("*")
    assert log.read_text().count("Building CXX") == 1


def test_new_build_rules_or_outside_readers_forbid_an_overlay(toy):
    foundation = toy.builder.foundation(None)
    flagged = RULES.format("A.cpp B.cpp C.cpp") + "add_definitions(-DX)"
    source = toy.history.snapshot(toy.repo.commit({f"{BACK_END}/CMakeLists.txt": flagged}))
    assert "more than a list of sources" in foundation.objection(source, ["llc"])
    reader = TOY | {"llvm/lib/CodeGen/Common.cpp": '#include "../Target/AMDGPU/Inner.h"'}
    foundation = replace(foundation, source=toy.history.snapshot(toy.repo.commit(reader)))
    source = toy.history.snapshot(toy.repo.commit(reader | {f"{BACK_END}/Inner.h": ""}))
    assert "Common.cpp reads the back end" in foundation.objection(source, ["llc"])


def test_a_command_that_hides_its_failure_does_not_reuse_the_last_tools(toy):
    toy.builder.command = f'! grep -q 1 {BACK_END}/A.cpp || cp /bin/true "$PYCHECK_BUILD_DIR/llc"'
    assert toy.build() == 0
    with pytest.raises(BuildError, match="left no llc"):
        toy.build(A_cpp="")


def test_a_full_disk_is_not_the_fault_of_the_source(toy):
    toy.builder.command = "echo 'write error: No space left on device'; false"
    with pytest.raises(PycheckError, match="cut short") as raised:
        toy.build()
    assert not isinstance(raised.value, BuildError)


def test_every_missing_program_is_named_at_once(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("CXX", raising=False)
    with pytest.raises(PycheckError, match=r"needs git, cmake, ninja, a C\+\+ compiler"):
        find_toolchain("cmake", "ninja")
