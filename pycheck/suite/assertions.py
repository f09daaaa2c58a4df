"""Evaluates an ASSERT line, and explains a failure with the values of its parts."""

import ast
import builtins
from collections.abc import Iterator, Mapping

from pycheck.base.errors import InputError, did_you_mean
from pycheck.base.results import Finding, Mark, Severity, Side
from pycheck.checks.query import UndecidedError
from pycheck.checks.rule import Judgement
from pycheck.checks.run_rules import ASSERT
from pycheck.program.model import Doubt
from pycheck.program.query import QueryError
from pycheck.suite.directives import Directive
from pycheck.suite.source import Source

# None of these reads a file or the clock, so a verdict follows from the code alone.
_BUILTIN_NAMES = """abs all any bool dict divmod enumerate filter hex int isinstance len list map
max min next range reversed set sorted str sum tuple zip"""
_BUILTINS = {name: getattr(builtins, name) for name in _BUILTIN_NAMES.split()}
_SHOWN = (ast.Call, ast.Attribute, ast.Subscript, ast.BinOp, ast.ListComp, ast.SetComp)
_RECORD = "_record"
_LONGEST_VALUE, _MOST_VALUES = 300, 12


class _Recorder(ast.NodeTransformer):
    """Wraps each part worth showing in a call that notes its value, so nothing runs twice."""

    def __init__(self) -> None:
        self.parts: list[str] = []

    def visit(self, node: ast.AST) -> ast.AST:
        if not isinstance(node, _SHOWN) or not isinstance(
            getattr(node, "ctx", ast.Load()), ast.Load
        ):
            return self.generic_visit(node)
        self.parts.append(ast.unparse(node))
        index = ast.Constant(len(self.parts) - 1)
        self.generic_visit(node)
        return ast.Call(ast.Name(_RECORD, ast.Load()), [index, node], [])


def evaluate(directive: Directive, names: Mapping[str, object], source: Source) -> Judgement:
    """Raises InputError if the expression itself is wrong, which no KNOWN-BUG may excuse."""
    recorder = _Recorder()
    values: dict[int, object] = {}

    def record(index: int, value: object) -> object:
        values[index] = value
        return value

    scope = {"__builtins__": _BUILTINS, _RECORD: record, **names}
    tree = ast.parse(directive.body, mode="eval")
    try:
        _check_names(tree, [*names, *_BUILTINS])
        recorder.generic_visit(tree)
        outcome = eval(compile(ast.fix_missing_locations(tree), "ASSERT", "eval"), scope)
        if _holds(outcome):
            return Judgement()
        message = "does not hold"
    except UndecidedError as error:
        return Judgement(doubts=[Doubt(None, f"ASSERT at line {directive.line}: {error}")])
    except QueryError as error:
        message = str(error)
    except (LookupError, StopIteration) as error:  # the code has less than the test looks for
        message = f"{type(error).__name__}: {error}"
    except Exception as error:
        problem = f"ASSERT: {type(error).__name__}: {error}"
        raise InputError(problem, source.path, directive.line) from error
    shown = [f"{recorder.parts[i]} = {_brief(v)}" for i, v in values.items() if not callable(v)]
    return Judgement([_finding(directive, message, list(dict.fromkeys(shown)), source)])


def _check_names(tree: ast.AST, known: list[str]) -> None:
    """A misspelt name is wrong even where the evaluation never gets to it."""
    bound = {node.arg for node in ast.walk(tree) if isinstance(node, ast.arg)}
    named = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
    bound |= {node.id for node in named if isinstance(node.ctx, ast.Store)}
    for node in named:
        if node.id not in bound and node.id not in known:
            raise NameError(f"there is no '{node.id}'{did_you_mean(node.id, known)}")


def _holds(outcome: object) -> bool:
    if callable(outcome) or isinstance(outcome, Iterator | str | tuple):
        raise TypeError(f"a {type(outcome).__name__} is not a condition: it would always be true")
    return bool(outcome)


def _brief(value: object) -> str:
    text = repr(value)
    return text if len(text) <= _LONGEST_VALUE else text[:_LONGEST_VALUE] + "..."


def _finding(directive: Directive, message: str, values: list[str], source: Source) -> Finding:
    written = source.text.split("\n")[directive.line - 1]
    message, *evidence = message.split("\n")
    return Finding(
        ASSERT.name,
        Severity.ERROR,
        directive.line,
        f"ASSERT {directive.body}: {message}",
        (Mark(directive.line, written, "", side=Side.TEST),),
        detail="\n".join([*evidence, *values[-_MOST_VALUES:]]),
        side=Side.TEST,
    )
