"""What the way a command ended means for the test."""

import re
import signal

from pycheck.llvm.builds import Build
from pycheck.llvm.invocation import parse_invocation
from pycheck.llvm.pipeline import complaint, reprint, verifier_complaints
from pycheck.suite.adapter.shell import Exit
from pycheck.suite.commands import Command, Expect
from pycheck.suite.outline import outline
from pycheck.suite.plan import is_helper
from pycheck.suite.trace import Fault, ToolRun, Trouble

_UNKNOWN_PROCESSOR = "is not a recognized processor"
# LLVM aborts on some wrong calls, and without assertions it exits calmly on some of its own faults.
_WRONG_CALL = re.compile(r"is not registered|unknown (\w+ )*pass|Unknown command line argument")
_UNKNOWN_FLAG = re.compile(r"\S*: Unknown command line argument")
_OWN_FAULT = re.compile(r"LLVM ERROR: |\*\*\* Bad machine code")
_KILLED_FROM_OUTSIDE = {signal.SIGKILL, signal.SIGTERM, signal.SIGHUP, signal.SIGXFSZ}


def decode(data: bytes) -> str:
    return data.decode(errors="surrogateescape")


def encode(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def fault_of(command: Command, done: Exit, is_llvm: bool, feeds_another: bool) -> Fault | None:
    """None if the command ended as the test expects."""
    name, is_compiler = command.name, is_llvm and not is_helper(command.name)
    # A wrapper script's shell reports its child's signal N as status 128 + N.
    killer = -done.status if done.status < 0 else done.status - 128
    crashed = 0 < killer < signal.NSIG
    is_expected = _is_expected(command.expect, done.status, crashed)
    if is_expected and not done.status:
        return None
    said = decode(done.stderr or (done.stdout if command.takes_stderr or is_helper(name) else b""))
    said = said.partition("\nInput file: ")[0]  # FileCheck's dump of what it was fed
    if killer in _KILLED_FROM_OUTSIDE or done.status in (126, 127):
        return Fault(Trouble.CANNOT_RUN, f"{name} was killed, or could not start", said)
    if name == "FileCheck" and _UNKNOWN_FLAG.match(said):
        return Fault(Trouble.CANNOT_RUN, "the FileCheck in use lacks a flag", said)
    is_looked_at = is_expected and command.takes_stderr
    if is_compiler and done.status and not is_looked_at and _WRONG_CALL.search(said):
        return Fault(Trouble.CANNOT_RUN, f"{name} does not know a pass or a flag", said)
    if is_expected:
        return None
    if crashed:
        return Fault(Trouble.CRASHED, f"{name} crashed ({signal.strsignal(killer)})", said)
    return _failure(command, done.status, said, is_compiler, feeds_another)


def _failure(
    command: Command, status: int, said: str, is_compiler: bool, feeds_another: bool
) -> Fault:
    name = command.name
    if command.expect is not Expect.SUCCESS:
        wanted = "crash" if command.expect is Expect.CRASH else "fail"
        return Fault(Trouble.CHECK_FAILED, f"{name} did not {wanted}, as the test expects", said)
    if is_compiler and _OWN_FAULT.search(said):
        return Fault(Trouble.CRASHED, f"{name} gave up with a fatal error", said)
    if name == "FileCheck" and status != 1 and "is empty" not in said:
        return Fault(Trouble.REFUSED, "FileCheck cannot use the checks", said)
    if not is_helper(name) and (is_compiler or feeds_another):
        return Fault(Trouble.REFUSED, f"{name} refused its input", said)
    trouble = Trouble.CHECK_FAILED if is_helper(name) else Trouble.TOOL_FAILED
    return Fault(trouble, f"{name} exited with status {status}", said)


def _is_expected(expect: Expect, status: int, crashed: bool) -> bool:
    return {
        Expect.SUCCESS: status == 0,
        Expect.FAILURE: status != 0 and not crashed,
        Expect.CRASH: crashed,
        Expect.ANY_FAILURE: status != 0,
    }[expect]


def unknown_processor(command: Command, done: Exit, build: Build, test: str) -> Fault | None:
    """LLVM only warns of one, and goes on to make code for no processor at all."""
    mcpu = parse_invocation(command.words[1:]).mcpu or ""
    warned = _UNKNOWN_PROCESSOR.encode() in done.stderr + done.stdout[:1000]
    if not (warned or (mcpu.startswith("gfx") and mcpu not in build.processors)):
        return None
    if expects_warning(command, test):
        return None
    return Fault(Trouble.CANNOT_RUN, f"LLVM build '{build.name}' has no processor '{mcpu}'")


def function_at_fault(fault: Fault) -> str | None:
    """The one that `llc` says it was at work on when it crashed or gave up."""
    if fault.trouble not in (Trouble.CRASHED, Trouble.REFUSED):
        return None
    running = re.findall(r"(?:on function ['\"]@?|: in function )([^'\"\s]+)", fault.said)
    return next(iter([*verifier_complaints(fault.said), *running]), None)


def expects_warning(command: Command, test: str) -> bool:
    """Whether the test may be about that very warning."""
    return command.takes_stderr and "recognized processor" in test


def objection_to(tool: ToolRun, build: Build, timeout: float) -> str:
    """What `llc` has against a MIR input when no pass runs. Then no pass is to blame."""
    text = decode(tool.input)
    if tool.command.name != "llc" or not outline(text, ".mir").names:
        return ""
    done = reprint(build, parse_invocation(tool.command.words[1:]), text, timeout)
    return (complaint(done.stderr) or "llc crashes on reading it") if done.status else ""
