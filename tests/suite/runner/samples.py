"""Small tests to run, most of which are made to fail."""

from textwrap import indent

LLC = "llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a -run-pass=post-RA-hazard-rec"
RUN = f"# RUN: {LLC} %s -o - | FileCheck %s\n"

# The pass puts `S_NOP 3` between these: a lane select needs 4 wait states after a VALU write.
PADDED = """\
$sgpr4 = V_READFIRSTLANE_B32 $vgpr0, implicit $exec
$sgpr5 = V_READLANE_B32 $vgpr1, $sgpr4
S_ENDPGM 0
"""
WAIT_STATES = 'wait_states("V_READFIRSTLANE*", "V_READLANE*")'

ASSEMBLY = """\
\t.amdgcn_target "amdgcn-amd-amdhsa--gfx90a"
\t.type kernel,@function
kernel:
\tv_readfirstlane_b32 s4, v0
\ts_nop 3
\tv_readlane_b32 s5, v1, s4
\ts_endpgm
"""


def function(name, *comments, body=PADDED, label=True):
    lines = [f"CHECK-LABEL: name: {name}"] * label + list(comments)
    text = "".join(f"; {line}\n" for line in lines) + body
    return f"---\nname: {name}\nbody: |\n  bb.0:\n{indent(text, '    ')}...\n"


PASSING = RUN + function("f", "CHECK: S_NOP 3")
FAILING = RUN + function("f", "CHECK: S_NOP 7")


def verdicts(results):
    return {result.function: str(result.verdict) for result in results}


def rules(result):
    return [finding.rule for finding in result.findings]


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())


def wrapped_llc(folder, build, prelude):
    """A bin folder whose `llc` runs some shell code, and then the real one."""
    write(folder, {"llc": f'#!/bin/sh\n{prelude}\nexec "{build.tool("llc")}" "$@"\n'})
    (folder / "llc").chmod(0o755)
    return folder
