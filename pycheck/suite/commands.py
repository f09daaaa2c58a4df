"""RUN lines after substitution and parsing, free of lit's own types."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from pathlib import PurePath


class Glob(str):
    """A word that the shell expands."""


class Expect(Enum):
    """How a command must end. The values are what says so in a POSIX shell."""

    SUCCESS = ""
    FAILURE = "not"
    CRASH = "not --crash"
    ANY_FAILURE = "!"


@dataclass(frozen=True)
class Redirect:
    operator: str
    """`<`, `>`, `>>`, `2>`, `2>&` and so on."""
    target: str


@dataclass(frozen=True)
class Command:
    words: tuple[str, ...]
    """The program and its arguments, without the `not` and `env` in front."""
    redirects: tuple[Redirect, ...] = ()
    expect: Expect = Expect.SUCCESS
    env: tuple[str, ...] = ()
    """The arguments of `env`."""

    @property
    def name(self) -> str:
        return self.words[0].rpartition("/")[2]

    def redirected(self, *operators: str) -> str | None:
        targets = [each.target for each in self.redirects if each.operator in operators]
        return targets[-1] if targets else None

    @property
    def stdout_file(self) -> str | None:
        return self.redirected(">", ">>", "&>", ">&")

    @property
    def takes_stderr(self) -> bool:
        """Whether the test itself deals with the command's messages."""
        return self.redirected("2>", "2>>", "2>&", "&>", ">&") is not None

    def values(self, *options: str) -> list[str]:
        """The values of options, in LLVM's forms: `-o X`, `-o=X`, `--o X` and `--o=X`."""
        found = []
        for word, following in zip(self.words[1:], [*self.words[2:], ""], strict=False):
            name, equals, value = word.partition("=")
            if name.startswith("-") and name.lstrip("-") in options:
                found.append(value if equals else following)
        return found

    def mentions(self) -> Iterator[str]:
        """Each word, or part of one, that could be the name of a file."""
        for word in self.words[1:]:
            yield word
            if word.startswith("-") and "=" in word:
                value = word.partition("=")[2]
                yield from filter(None, dict.fromkeys([value, *re.split("[=,;<>]", value)]))
        yield from (each.target for each in self.redirects if each.operator != "2>&")

    def __str__(self) -> str:
        """As a POSIX shell takes it, apart from how it is expected to end."""
        env = ["env", *self.env] if self.env else []
        words = [w if isinstance(w, Glob) else shlex.quote(w) for w in (*env, *self.words)]
        return " ".join([*words, *(r.operator + shlex.quote(r.target) for r in self.redirects)])


@dataclass(frozen=True)
class Pipeline:
    commands: tuple[Command, ...]
    joiner: str = ";"
    """What joins it to the pipeline before: `;`, `&&` or `||`."""


@dataclass(frozen=True)
class RunLine:
    number: int
    """Counted from 1. A line with its continuations counts once."""
    line: int
    text: str
    """As written."""
    pipelines: tuple[Pipeline, ...]
    unconfigured: tuple[str, ...] = ()
    """Substitutions, such as `%stinkytofu-opt`, that stand for a program but have no value."""

    @property
    def commands(self) -> list[Command]:
        return [command for pipeline in self.pipelines for command in pipeline.commands]

    def files_in(self, folder: PurePath) -> set[str]:
        inside = f"{folder}/"
        return {word for c in self.commands for word in c.mentions() if word.startswith(inside)}


@dataclass(frozen=True)
class Script:
    lines: tuple[RunLine, ...] = ()
    unsupported: str = ""
    """Why REQUIRES, UNSUPPORTED or the lit configuration keeps the test from running."""
    expected_to_fail: bool = False
    retries: int = 0
