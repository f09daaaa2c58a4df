"""Shell completion and help, for every command there is."""

import os
import subprocess
import sys
from pathlib import Path

import click
import pytest
from click.shell_completion import ShellComplete

from pycheck.cli.main import COMMANDS, main


def offered(line):
    *words, typed = line.split(" ")
    items = ShellComplete(main, {}, "pycheck", "").get_completions(words, typed)
    return [item.value if item.type == "plain" else f"<{item.type}>" for item in items]


def commands_of(name):
    context = click.Context(main)
    command = main.get_command(context, name)
    return list(command.commands.values()) if isinstance(command, click.Group) else [command]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("mu", ["mutate"]),
        ("run --ll", ["--llvm"]),
        ("run --llvm 22", ["22.1.2", "22.1.8"]),
        ("run --llvm ../bu", ["<file>"]),
        ("run sui", ["<file>"]),
        ("gate --base 23", ["23.1.4"]),
        ("pins install 23", ["23.1.4"]),
        ("check --mcpu gfx94", ["gfx942"]),
        ("check a.s --html rep", ["<file>"]),
        ("explain wmma-acc", ["wmma-accumulator-overwritten"]),
    ],
)
def test_what_is_offered(line, expected):
    assert offered(line) == expected


def test_bash_completes_with_the_documented_line():
    script = """
        eval "$(_PYCHECK_COMPLETE=bash_source pycheck)"
        COMP_WORDS=(pycheck li) COMP_CWORD=1
        _pycheck_completion pycheck
        echo "${COMPREPLY[@]}"
    """
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    printed = subprocess.check_output(["bash", "-c", script], env=os.environ | {"PATH": path})
    assert printed == b"lint\n"


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_an_example(name):
    for command in commands_of(name):
        text = command.get_help(click.Context(command))
        assert f"pycheck {name}" in text.partition("Example")[2], command.name
