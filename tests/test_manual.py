"""The manual's examples run, its commands parse, and its links lead somewhere."""

import re
import shlex
import shutil
from contextlib import suppress
from pathlib import Path

import click
import pytest
from markdown_it import MarkdownIt

from pycheck.base.config import load_config
from pycheck.cli.main import COMMANDS, main
from pycheck.llvm.pins.catalogue import read_pin
from tests.fake_llvm import pycheck

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]
COMMAND = re.compile(r"(?:^|\$ |\$\(|bin/|git bisect run )pycheck ([^|>)\n]+)", re.MULTILINE)

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def tokens(page, kind):
    blocks = MarkdownIt().enable("table").parse(page.read_text())
    return [t for block in blocks for t in (block, *(block.children or ())) if t.type == kind]


def examples(page, language):
    return [block.content for block in tokens(page, "fence") if block.info == language]


def commands(text):
    """The arguments of each. Brackets mark optional ones."""
    for line in COMMAND.findall(text):
        yield shlex.split(re.sub(r"\[(\S.*?)\]", r"\1", line), comments=True)


def parse(words):
    command, context = main, click.Context(main)
    with suppress(click.exceptions.Exit):
        while isinstance(command, click.Group) and words and not words[0].startswith("-"):
            _, command, words = command.resolve_command(context, words)
        if words or not isinstance(command, click.Group):
            command.make_context("pycheck", words)


def assert_shown(lines, printed):
    """`...` stands for anything."""
    for part in re.split(r"\.\.\.|\n", lines):
        assert " ".join(part.split()) in " ".join(printed.split())


@each_page
def test_commands_parse(page):
    for block in tokens(page, "fence"):
        for words in commands(block.content):
            parse(words)
    for span in tokens(page, "code_inline"):
        for words in commands(span.content):
            with suppress(click.MissingParameter):  # prose may name a command alone
                parse(words)


@pytest.mark.parametrize("name", COMMANDS)
def test_each_help_has_an_example_that_parses(name):
    command = main.get_command(click.Context(main), name)
    for each in (command, *getattr(command, "commands", {}).values()):
        text = re.sub(r"(?m)^ +|Example: ", "", f"{each.help}\n{each.epilog}")
        assert list(commands(text))
        for words in commands(text):
            parse(words)


@each_page
def test_links_resolve(page):
    for link in tokens(page, "link_open"):
        name, _, anchor = link.attrs["href"].partition("#")
        if "://" not in name:
            target = page.parent / (name or page.name)
            assert target.exists()
            if anchor:
                titles = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
                assert anchor in [re.sub(r"[^\w -]", "", t).replace(" ", "-") for t in titles]


def test_configurations_and_pins_load():
    tables = [text for page in PAGES for text in examples(page, "toml")]
    pins = [text for page in PAGES for text in examples(page, "yaml") if "provider:" in text]
    assert tables and pins
    for text in tables:
        Path("pyproject.toml").write_text(text)
        assert load_config().file
    for text in pins:
        Path("pin.yaml").write_text(text)
        assert f"provider: {read_pin(Path('pin.yaml')).provider}" in text


def test_the_first_test_passes_and_then_fails_as_shown():
    page = DOCS / "writing-tests.md"
    [text] = examples(page, "yaml")
    [failure] = [block for block in examples(page, "") if block.startswith("FAIL")]
    Path("lane-select.mir").write_text(text)
    assert pycheck("run", "lane-select.mir", "-j1").exit_code == 0
    Path("lane-select.mir").write_text(text.replace("== 4", "== 5"))
    assert_shown(failure, pycheck("run", "lane-select.mir", "-j1").stdout)


def test_the_python_test_passes():
    [text] = examples(DOCS / "writing-tests.md", "python")
    Path("test_lane_select.py").write_text(text)
    assert pycheck("run", "test_lane_select.py", "--llvm=24", "-j1").exit_code == 0


def test_the_api_example_prints_a_finding(capsys):
    [text] = examples(DOCS / "commands.md", "python")
    Path("kernel.s").write_text("f:\nds_read_b32 v0, v1\nv_mov_b32 v2, v0\ns_endpgm\n")
    exec(text, {})
    assert capsys.readouterr().out.startswith("f 3 wait-")


def test_a_sweep_finds_a_bug_that_reduces():
    sweep, reduce = commands(examples(DOCS / "finding-bugs.md", "sh")[0])
    assert pycheck(*sweep, "-j1").exit_code == 1
    assert pycheck(*reduce).exit_code == 0


def test_a_sweep_of_your_own_runs():
    [text] = examples(DOCS / "finding-bugs.md", "python")
    Path("mine.py").write_text(text)
    assert pycheck("sweep", "mine.py", "--llvm=24", "-j1").exit_code == 0


def test_sessions_on_the_example_files_print_what_is_shown():
    shutil.copytree(DOCS / "examples", ".", dirs_exist_ok=True)
    blocks = [block.content for page in PAGES for block in tokens(page, "fence")]
    sessions = [block.split("\n", 1) for block in blocks if block.startswith("$ pycheck")]
    assert sessions
    for line, shown in sessions:
        [words] = commands(line)
        assert_shown(shown, pycheck(*words).stdout)
