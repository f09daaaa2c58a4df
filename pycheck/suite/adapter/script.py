"""A test's RUN lines, through lit's parser and substitutions."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from lit import ShUtil, Test, TestRunner
from lit.ShCommands import GlobItem
from lit.TestRunner import ShellEnvironment, updateEnv

from pycheck.base.errors import InputError
from pycheck.suite.adapter.config import Folder
from pycheck.suite.commands import Command, Expect, Glob, Pipeline, Redirect, RunLine, Script

# lit pastes paths into a line unquoted. Until the line is parsed, private characters stand in for
# those of a path that the shell, or a later substitution, would act on.
_SPECIAL = " \t'\"\\|&;<>*?%"
_HIDE = {ord(character): 0xF0000 + ord(character) for character in _SPECIAL}
_SHOW = {hidden: plain for plain, hidden in _HIDE.items()}
_PROGRAM_SUBSTITUTION = re.compile(r"(?:^|[|;&]\s*|\bnot\s+)(%[A-Za-z][\w-]+|%\{[\w:-]+\})(?=\s|$)")


def read_script(path: Path, folder: Folder, scratch: Path, configured: Mapping[str, str]) -> Script:
    """`%t` lies in `scratch`. `configured` maps further substitutions to their values."""
    if folder.config.unsupported:
        return Script(unsupported="the lit configuration marks this folder unsupported")
    test = Test.Test(folder.suite, path.relative_to(folder.suite.source_root).parts, folder.config)
    try:
        parsed = TestRunner.parseIntegratedTestScript(test)
        if isinstance(parsed, Test.Result):
            if parsed.code is Test.UNSUPPORTED:
                return Script(unsupported=parsed.output)
            raise ValueError(parsed.output)
        substitutions = _substitutions(test, folder, scratch, configured)
        lines = tuple(_run_lines(path, parsed, substitutions, folder))
        return Script(lines, "", test.isExpectedToFail(), test.allowed_retries)
    except (ValueError, IndexError, re.error) as error:
        raise InputError(" ".join(str(error).split()), path) from None


def _substitutions(
    test: Any, folder: Folder, scratch: Path, configured: Mapping[str, str]
) -> list[tuple[str, str]]:
    base = scratch / test.path_in_suite[-1]
    defaults = TestRunner.getDefaultSubstitutions(test, str(scratch), str(base))
    of_paths = defaults[len(folder.config.substitutions) :]
    of_suite = folder.substitutions
    for place in (folder.tools, folder.root):
        if place and (hidden := str(place).translate(_HIDE)) != str(place):
            of_suite = [(key, value.replace(str(place), hidden)) for key, value in of_suite]
    return [
        *((rf"{re.escape(name)}(?![\w-])", value) for name, value in configured.items()),
        *of_suite,
        *((key, value.translate(_HIDE)) for key, value in of_paths),
    ]


def _run_lines(
    path: Path, parsed: list[Any], substitutions: list[tuple[str, str]], folder: Folder
) -> Iterator[RunLine]:
    conditions = dict.fromkeys(folder.config.available_features, True)
    limit = folder.config.recursiveExpansionLimit
    preamble = [TestRunner.CommandDirective(1, 1, "RUN:", line) for line in folder.preamble]
    script = [*preamble, *parsed]
    written = [each for each in script if isinstance(each, TestRunner.CommandDirective)]
    expanded = TestRunner.applySubstitutions(script, substitutions, conditions, limit)
    for number, (directive, line) in enumerate(zip(written, expanded, strict=True), 1):
        text, place = _without_tag(directive.command), directive.start_line_number
        # `%stinkytofu-opt` without a value would be taken for `%s` and some letters.
        unconfigured = tuple(
            name
            for name in _PROGRAM_SUBSTITUTION.findall(text)
            if name != "%if" and not _is_defined(name, substitutions)
        )
        try:
            pipelines = _parse(_without_tag(line))
        except (ValueError, AssertionError, IndexError) as error:
            raise InputError(f"the RUN line cannot be parsed: {error}", path, place) from None
        yield RunLine(number - len(preamble), place, text, pipelines, unconfigured)


def _without_tag(line: str) -> str:
    match = re.fullmatch(TestRunner.kPdbgRegex, line)
    return (match[2] if match else line).strip()


def _is_defined(name: str, substitutions: Sequence[tuple[str, str]]) -> bool:
    return any(re.fullmatch(pattern, name) for pattern, _ in substitutions if "%" in pattern)


def _parse(line: str) -> tuple[Pipeline, ...]:
    if not line:
        return ()
    tree, pipelines = ShUtil.ShParser(line).parse(), []
    while isinstance(tree, ShUtil.Seq):
        if tree.op == "&":
            raise ValueError("lit's shell has no '&'")
        pipelines.append(Pipeline(tuple(map(_command, tree.rhs.commands)), tree.op))
        tree = tree.lhs
    return (Pipeline(tuple(map(_command, tree.commands))), *reversed(pipelines))


def _command(parsed: Any) -> Command:
    words = [_word(argument) for argument in parsed.args]
    env: list[str] = []
    expect = Expect.SUCCESS
    while len(words) > 1:
        if words[0] == "env" and (rest := updateEnv(ShellEnvironment("", {}), words)):
            env, words = env + words[1 : -len(rest)], rest
        elif words[0].rpartition("/")[2] == "not" and words[1] == "--crash" and words[2:]:
            expect, words = Expect.CRASH, words[2:]
        elif words[0].rpartition("/")[2] in ("not", "!"):
            negation = Expect.ANY_FAILURE if words[0] == "!" else Expect.FAILURE
            expect, words = negation if expect is Expect.SUCCESS else Expect.SUCCESS, words[1:]
        else:
            break
    redirects = tuple(
        Redirect("".join(map(str, reversed(operator))), _word(target))
        for operator, target in parsed.redirects
    )
    return Command(tuple(words), redirects, expect, tuple(env))


def _word(argument: Any) -> str:
    if isinstance(argument, GlobItem):
        return Glob(argument.pattern.translate(_SHOW))
    return str(argument).translate(_SHOW)
