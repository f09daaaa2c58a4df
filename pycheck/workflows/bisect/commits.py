"""Bisecting over commits: building them, saving each step, and taking hints from pins."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from pathlib import Path
from typing import Literal

import msgspec

from pycheck.base.errors import PycheckError
from pycheck.base.files import read_text, write_atomically
from pycheck.llvm.builds import Build
from pycheck.llvm.fingerprints import digest
from pycheck.llvm.source.builder import Builder
from pycheck.llvm.source.history import History
from pycheck.llvm.source.log import BuildError
from pycheck.llvm.source.snapshot import BACK_END, NoSourceError
from pycheck.llvm.source.store import say, source_home
from pycheck.workflows.bisect.hunt import Hunt, Question, Step
from pycheck.workflows.bisect.search import Behaviour
from pycheck.workflows.bisect.symptom import is_clean
from pycheck.workflows.outcomes import broken_rules


class _Saved(msgspec.Struct):
    format: Literal[1]
    steps: dict[str, Step]


@dataclass
class CommitBisection:
    question: Question
    history: History
    builder: Builder
    _saved: dict[str, Step] = field(default_factory=dict)

    def run(self, old: str, new: str, pins: Sequence[Build] = ()) -> Hunt:
        """`old` need not be an ancestor of `new`: the search then starts where they part."""
        self.builder.match(self.history.snapshot(old), self.history.snapshot(new))
        journal = self._journal(old, new)
        hunt = Hunt(
            self.question, lambda commit: self._saved_step(commit, journal), self.history.title
        )
        if hunt.confirm(old, new) and self._start_at_fork(hunt):
            old, new = hunt.ends
            back_end = self.history.snapshot(new).subfolder + BACK_END
            likely = self.history.touching(old, new, back_end)
            hunt.search(self.history.parents(old, new), likely, self._hints(hunt, pins), talk=True)
        journal.unlink(missing_ok=True)
        return hunt

    def _start_at_fork(self, hunt: Hunt) -> bool:
        old, new = hunt.ends
        fork = self.history.merge_base(old, new)
        if fork == old:
            return True
        if hunt.behaviour(hunt.step(fork)) is Behaviour.NEW:
            # The new end's branch never changed: the other one did, the opposite way.
            hunt.question, new = replace(self.question, change=None), old
        return hunt.confirm(fork, new)

    def _hints(self, hunt: Hunt, pins: Sequence[Build]) -> dict[str, Behaviour]:
        """A pin speaks for its commit, or for the one where its release branched off."""
        hints = {}
        for pin in pins:
            names = (pin.commit, f"llvmorg-{pin.version}")
            found = (self.history.repository.find(f"{name}^{{commit}}") for name in names if name)
            if commit := next(filter(None, found), None):
                place = self.history.merge_base(commit, hunt.ends[1])
                hints[place] = hunt.behaviour(self.question.put_to(pin))
                say(f"the pin {pin.name}, at {place[:12]}, behaves as: {hints[place]}")
        return hints

    def step(self, commit: str) -> Step:
        try:
            build = self.builder.build(self.history.snapshot(commit), commit)
        except (BuildError, NoSourceError) as error:
            return Step(problem=str(error))
        try:
            build.probe("--version")
        except PycheckError as error:
            return Step(problem=str(error))
        return self.question.put_to(build)

    def _journal(self, old: str, new: str) -> Path:
        question, builder = self.question, self.builder
        asked = (str(question.test), read_text(question.test.path), question.options)
        key = digest(version("llvm-pycheck"), asked, builder.own_command, builder.full, old, new)
        path = source_home() / "bisections" / f"{key[:32]}.json"
        if question.options.cache:
            with suppress(OSError, ValueError, msgspec.ValidationError):
                self._saved.update(msgspec.convert(json.loads(path.read_bytes()), _Saved).steps)
                say(f"resuming after {len(self._saved)} steps")
        # An end that could not be run stopped the last try, and the cause may be gone.
        for end in (old, new):
            if not self._saved.get(end, Step()).ran:
                self._saved.pop(end, None)
        return path

    def _saved_step(self, commit: str, journal: Path) -> Step:
        if commit not in self._saved:
            self._saved[commit] = self.step(commit)
            write_atomically(journal, json.dumps(msgspec.to_builtins(_Saved(1, self._saved))))
        return self._saved[commit]

    def judge_head(self) -> tuple[Behaviour, str]:
        """For `git bisect run`: how the commit under test behaves, and why.

        The ends that git has on record say which failure is hunted, and whether for a fix.
        """
        repository = self.history.repository
        head = repository.find("BISECT_HEAD") or repository.commit("HEAD")
        hunt = Hunt(self.question, self.step, self.history.title)
        if ends := self.history.bisect_ends():
            self.builder.match(*map(self.history.snapshot, ends))
            if not hunt.confirm(*ends):
                raise PycheckError(
                    "the test gives the same verdict at both ends of git's bisection"
                )
            return hunt.behaviour(hunt.step(head)), hunt.verdict_at(head)
        return self._by_itself(hunt.step(head)), str(hunt.step(head))

    def _by_itself(self, step: Step) -> Behaviour:
        """With no ends to compare it with, any failure counts, or any of the rule asked for."""
        rule = self.question.rule
        broken = {name for result in step.results for name in broken_rules(result)}
        fails = rule in broken if rule else bool(broken)
        if not fails and not (step.ran and all(is_clean(one, rule) for one in step.results)):
            return Behaviour.UNKNOWN
        return Behaviour.OLD if fails == (self.question.change == "fix") else Behaviour.NEW
