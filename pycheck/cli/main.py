"""The `pycheck` command. Each subcommand is `command` in the module of its name."""

import atexit
import gc
import importlib
import sys
lazy import traceback
lazy from concurrent.futures import BrokenExecutor

import click
lazy from click.shell_completion import CompletionItem

from pycheck.base.errors import PycheckError

# Listed here so that --help imports none of them.
COMMANDS = {
    "run": "Run tests on each LLVM build.",
    "verify": "Run passes on an input and judge the result.",
    "check": "Judge finished code for hazards and missing waits.",
    "equiv": "Compare two versions of the same functions.",
    "blame": "Name the pass after which a fault first stands.",
    "compare": "Count opcodes and waits across inputs, flags and builds.",
    "bisect": "Find the build or commit at which a verdict changes.",
    "gate": "Accept or reject a backport.",
    "sweep": "Search a space of generated cases for bugs.",
    "reduce": "Shrink a failing input to a ready test.",
    "mutate": "List the harmful changes that a test lets through.",
    "update": "Regenerate the CHECK lines of tests.",
    "lint": "Find weak or stale directives in tests.",
    "merge": "Join the JSON reports of several shards.",
    "init": "Start a project.",
    "pins": "List, install and lock LLVM builds.",
    "explain": "Describe a rule, or list them all.",
}


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = importlib.import_module(f"pycheck.cli.{cmd_name}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[CompletionItem]:
        names = [name for name in COMMANDS if name.startswith(incomplete)]
        commands = [CompletionItem(name, help=COMMANDS[name]) for name in names]
        return commands + click.Command.shell_complete(self, ctx, incomplete)

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except BrokenPipeError, click.ClickException, click.exceptions.Exit:
            raise
        except (PycheckError, OSError) as error:
            click.echo(f"error: {error}", err=True)
            sys.exit(2)
        except KeyboardInterrupt:
            click.echo("interrupted", err=True)
            sys.exit(130)
        except MemoryError, BrokenExecutor:
            click.echo("error: out of memory, or a worker was killed; try a lower -j", err=True)
            sys.exit(2)
        except Exception:  # Python's own status, 1, would pass for a verdict
            click.echo(f"{traceback.format_exc()}error: this is a bug in pycheck", err=True)
            sys.exit(2)


@click.group("pycheck", cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="llvm-pycheck")
def main() -> None:
    """Run LLVM AMDGPU pass tests on pinned builds, and say whether the output is right.

    Exit status: 1 if anything failed, else 2 for an error, else 3 if anything is inconclusive,
    else 0.
    """
    atexit.register(gc.freeze)  # or Python's last collection walks all that was read
