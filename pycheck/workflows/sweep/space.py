"""A space of cases: the product of some axes, visited in a seeded order."""

import importlib
import math
import pkgutil
import random
import runpy
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pycheck.base.errors import InputError, PycheckError, did_you_mean
from pycheck.workflows.sweep import spaces
from pycheck.workflows.sweep.cases import Case

Point = tuple[int, ...]
"""A choice on each axis. Choice 0 is the plainest."""

Axis = Iterable[Any] | Mapping[str, Any]

_GOLDEN_RATIO = (math.sqrt(5) - 1) / 2


@dataclass(frozen=True)
class Space:
    name: str
    make: Callable[..., Case | None]
    axes: Mapping[str, Sequence[tuple[str, Any]]]
    """The choices of each axis, each with its label."""

    @property
    def size(self) -> int:
        return math.prod(map(len, self.axes.values()))

    def case(self, point: Point) -> Case | None:
        chosen = zip(self.axes.items(), point, strict=True)
        try:
            case = self.make(**{axis: choices[choice][1] for (axis, choices), choice in chosen})
            if not isinstance(case, Case | None):
                raise TypeError(f"it returns a {type(case).__name__}, and not a Case or None")
        except Exception as error:
            where = f"{self.name} fails at {self.describe(point)}"
            raise _users_error(where, error, self.make.__code__.co_filename) from error
        return case

    def points(self, seed: int) -> Iterator[Point]:
        """Every point once. Steps of the golden ratio spread any prefix over the whole space."""
        size = self.size
        start, step = random.Random(seed).randrange(size), round(size * _GOLDEN_RATIO)
        while math.gcd(step, size) != 1:
            step += 1
        for turn in range(size):
            number, point = (start + turn * step) % size, []
            for choices in self.axes.values():
                number, choice = divmod(number, len(choices))
                point.append(choice)
            yield tuple(point)

    def labels(self, point: Point) -> dict[str, str]:
        """The choices that are not the plainest."""
        chosen = zip(self.axes.items(), point, strict=True)
        return {axis: choices[choice][0] for (axis, choices), choice in chosen if choice}

    def describe(self, point: Point) -> str:
        labels = self.labels(point).items()
        return ", ".join(f"{axis} = {label}" for axis, label in labels) or "the plainest case"


def space(**axes: Axis) -> Callable[[Callable[..., Case | None]], Space]:
    """Declares a space by a function from one choice on each axis to a case, or to None.

    An axis lists its choices or maps labels to them. Put the plainest first: a failure is explained
    by the axes that cannot be put back to their first choice.
    """

    def declare(make: Callable[..., Case | None]) -> Space:
        labelled = {
            axis: list(choices.items())
            if isinstance(choices, Mapping)
            else [(str(choice), choice) for choice in choices]
            for axis, choices in axes.items()
        }
        for axis, choices in axes.items():
            if isinstance(choices, str) or not labelled[axis]:
                raise ValueError(f"the axis {axis} needs a list of one or more choices")
        return Space(make.__name__.replace("_", "-"), make, labelled)

    return declare


def sweep_names() -> list[str]:
    modules = (module.name for module in pkgutil.iter_modules(spaces.__path__))
    return [name.replace("_", "-") for name in modules if not name.startswith("_")]


def load_sweep(name: str) -> list[Space]:
    """The spaces of a sweep that comes with pycheck, or of a user's Python file."""
    if name.endswith(".py"):
        try:
            names = runpy.run_path(name)
        except Exception as error:
            raise _users_error("cannot be loaded", error, name) from error
    elif name in sweep_names():
        names = vars(importlib.import_module(f"{spaces.__name__}.{name.replace('-', '_')}"))
    else:
        known = sweep_names()
        raise PycheckError(f"'{name}' is not one of {', '.join(known)}{did_you_mean(name, known)}")
    if found := [value for value in names.values() if isinstance(value, Space)]:
        return found
    raise InputError("declares no space with @pycheck.space", name)


def _users_error(what: str, error: Exception, file: str) -> InputError:
    frames = traceback.extract_tb(error.__traceback__)
    line = next((frame.lineno for frame in reversed(frames) if frame.filename == file), None)
    return InputError(f"{what}: {type(error).__name__}: {error}", file, line)
