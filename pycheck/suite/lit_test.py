"""One lit file on one build: its runs, their execution and their results."""

import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import filterfalse
from pathlib import Path

from pycheck.base.config import user_cache
from pycheck.base.errors import InputError, PycheckError
from pycheck.base.files import write_atomically
from pycheck.base.results import Result, Verdict
from pycheck.isa.targets import processor_names
from pycheck.llvm.fingerprints import digest
from pycheck.suite.adapter.config import Folder
from pycheck.suite.adapter.script import read_script
from pycheck.suite.adapter.shell import Shell
from pycheck.suite.command_cache import CommandCache
from pycheck.suite.commands import Expect
from pycheck.suite.context import Context, Treatment
from pycheck.suite.directives import Directives, read_directives
from pycheck.suite.execution import Execution
from pycheck.suite.faults import encode, expects_warning, function_at_fault
from pycheck.suite.judging import Judge
from pycheck.suite.known_bugs import apply_known_bugs, apply_xfail
from pycheck.suite.options import RunOptions
from pycheck.suite.outline import or_whole_file
from pycheck.suite.pasting import paste_command
from pycheck.suite.plan import Run, needed_lines, plan
from pycheck.suite.source import Source, shown
from pycheck.suite.store import Store
from pycheck.suite.tools import Toolbox
from pycheck.suite.trace import ToolRun, Trace, Trouble
from pycheck.suite.translation import TAKES_A_PROCESSOR
lazy from pycheck.suite.reading import Reading


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="pycheck-", ignore_cleanup_errors=True) as folder:
        yield Path(folder).resolve() / "work"


class LitTest:
    """Raises InputError if the file's RUN lines or directives are wrong."""

    def __init__(
        self, source: Source, folder: Folder, toolbox: Toolbox, options: RunOptions, scratch: Path
    ) -> None:
        self.source = source
        self._build = toolbox.build
        self._options = options
        self._scratch = scratch
        self._names = source.outline.names
        self.script = read_script(source.path, folder, scratch, options.substitutions)
        self.runs = plan(self.script.lines, source.path, scratch)
        self.directives = self._read_directives()
        self.traces: dict[int, Trace] = {}
        """By run, what `results` executed."""
        store = Store(options.config) if options.cache else None
        self.cache = CommandCache(store, toolbox, source.path, scratch)
        self._context = Context(source, folder, toolbox, options, scratch, self.cache)

    def results(self) -> list[Result]:
        if self.script.unsupported:
            return self._skipped(self.script.unsupported)
        runs = self._chosen_runs()
        for _ in range(self.script.retries + 1):
            traces = self.traces = self.execute(runs)
            if all(trace.is_clean for trace in traces.values()):
                break
        results = [result for run in runs for result in self._results_of(run, traces)]
        is_whole = len(runs) == len(self.runs) and not self._options.functions
        if self.script.expected_to_fail and self._options.excuses:
            refused = {n for n, trace in traces.items() if trace.trouble is Trouble.REFUSED}
            apply_xfail(results, refused, is_whole=is_whole)
        if is_whole and not any(trace.fault for trace in traces.values()):
            self._require_all_claims_judged(results)
        self.cache.commit()
        return results

    def judge_output(self, run: Run, output: str) -> list[Result]:
        """The results that the run would have if its tool printed `output`."""
        treatments = self._first_treatments()
        treatments[run.number] = Treatment(is_fitted=True, output=encode(output))
        return self._results_of(run, self._execute([run], treatments))

    def execute(self, runs: list[Run]) -> dict[int, Trace]:
        first = self._first_treatments()
        traces = self._execute(runs, first)
        second = first | {
            run.number: self._second_treatment(run, first[run.number], traces[run.number])
            for run in runs
        }
        return traces if second == first else self._execute(runs, second)

    def read(self, run: Run, tool: ToolRun) -> Reading:
        """The input and output of a run of the tool, as code."""
        return Reading(tool, run.mcpu, self._build, self._options.config.timeout)

    def _first_treatments(self) -> dict[int, Treatment]:
        """Fitting changes nothing where the spelling agrees, and a wrong spelling may well parse.
        So only a run that tests a refusal is tried without."""
        return {
            run.number: Treatment(not self._expects_a_refusal(run), self._reads_code(run))
            for run in self.runs
        }

    def _expects_a_refusal(self, run: Run) -> bool:
        if run.tool is None:
            return False
        return run.tool.expect is not Expect.SUCCESS or expects_warning(run.tool, self.source.text)

    def _second_treatment(self, run: Run, first: Treatment, trace: Trace) -> Treatment:
        """Fitted after all, or without the functions that were not chosen and may be at fault."""
        uses_llvm = any(command.name in TAKES_A_PROCESSOR for command in trace.ran.values())
        if trace.is_clean or trace.trouble is Trouble.TIMED_OUT or not uses_llvm:
            return first
        # Some of LLVM's own tests name processors that never were, and check what comes out.
        is_upstream = self._context.folder.is_in_llvm_tree and not first.is_read
        is_made_up = run.mcpu is not None and run.mcpu not in processor_names()
        if trace.trouble is Trouble.CANNOT_RUN and is_upstream and is_made_up:
            return Treatment(takes_any_processor=True)
        is_stopped = trace.trouble in (Trouble.CRASHED, Trouble.REFUSED, Trouble.SKIPPED)
        if is_stopped and self.source.path.suffix == ".mir":
            others = frozenset(filterfalse(self._options.chooses, self._names))
            return replace(first, is_fitted=True, left_out=others)
        return replace(first, is_fitted=True)

    def _execute(self, runs: list[Run], treatments: Mapping[int, Treatment]) -> dict[int, Trace]:
        owners = {line.number: run for run in self.runs for line in run.lines}
        lines = self.script.lines
        if len(runs) < len(self.runs):
            needed = {n.number for run in runs for n in needed_lines(run, lines, self._scratch)}
            lines = tuple(line for line in lines if line.number in needed)
        shutil.rmtree(self._scratch, ignore_errors=True)
        self._scratch.mkdir()
        folder = self._context.folder
        limit = folder.time_limit or self._options.config.timeout
        with Shell(self._scratch, folder.environment, limit) as shell:
            execution = Execution(self._context, shell, treatments)
            return execution.run((line, owners[line.number]) for line in lines)

    def _read_directives(self) -> Directives:
        if self.script.unsupported:
            return Directives()
        prefixes = {prefix for run in self.runs for prefix in run.prefixes}
        found = read_directives(self.source.text, self.source.path, self.source.outline, prefixes)
        judged = [run for run in self.runs if run.makes_code]
        for claim in found.claims:
            if not any(claim.applies_to(run.prefixes) for run in judged):
                message = f"{claim.keyword}: no RUN line that it applies to makes machine code"
                raise InputError(message, self.source.path, claim.line)
        return found if self._options.checkers else replace(found, verifies=[])

    def _require_all_claims_judged(self, results: list[Result]) -> None:
        """The tool's input need not be the test itself, and so may lack one of its functions."""
        judged = {(result.run, result.function) for result in results}
        for claim in self.directives.claims:
            runs = [run for run in self.runs if run.makes_code and claim.applies_to(run.prefixes)]
            if claim.function and judged.isdisjoint((run.number, claim.function) for run in runs):
                message = f"{claim.keyword}: no RUN line's tool is given '{claim.function}'"
                raise InputError(message, self.source.path, claim.line)

    def _chosen_runs(self) -> list[Run]:
        names = self._names
        if names and not any(map(self._options.chooses, names)):
            return []
        chosen = set(self._options.runs)
        return [r for r in self.runs if not chosen or chosen & {line.number for line in r.lines}]

    def _reads_code(self, run: Run) -> bool:
        claims = self.directives.for_run(run.prefixes).claims
        is_wanted = claims or self._options.verifies(run.tool) or self._options.keep_output
        return run.makes_code and bool(is_wanted)

    def _results_of(self, run: Run, traces: Mapping[int, Trace]) -> list[Result]:
        """Where `llc` names the function that stopped it, the others run again without that."""
        results: list[Result] = []
        while (culprit := self._culprit(traces[run.number])) is not None:
            for result in self._judge(run, traces):
                if result.function in (None, culprit) and self._options.chooses(culprit):
                    result.function = culprit
                    results.append(result)
            left_out = traces[run.number].left_out | {culprit}
            if not any(map(self._options.chooses, set(self._names) - left_out)):
                break
            treatments = self._first_treatments()
            treatments[run.number] = replace(treatments[run.number], left_out=left_out)
            traces = self._execute([run], treatments)
        else:
            results += self._judge(run, traces)
        if self._options.excuses:
            bugs = self.directives.for_run(run.prefixes).known_bugs
            apply_known_bugs(results, bugs, self._build, is_whole=not self._options.functions)
        return self._placed(results)

    def _culprit(self, trace: Trace) -> str | None:
        fault, path = trace.fault, self.source.path
        if not (fault and fault.of_tool and trace.tool and trace.tool.input_name == str(path)):
            return None
        name = function_at_fault(fault) if path.suffix == ".mir" else None
        return name if name in self._names and name not in trace.left_out else None

    def _judge(self, run: Run, traces: Mapping[int, Trace]) -> list[Result]:
        trace, build, options = traces[run.number], self._build, self._options
        directives = self.directives.for_run(run.prefixes)
        code = self.read(run, trace.tool) if trace.tool and self._reads_code(run) else None
        results = Judge(self.source, run, trace, code, directives, build, options).results()
        command = self._command(run, traces, results)
        for result in results:
            result.run, result.run_line, result.run_text = run.number, run.lead.line, run.lead.text
            result.mcpu, result.command = run.mcpu or result.mcpu, command
            result.filecheck, result.notes = trace.filecheck, trace.notes
        return results

    def _command(self, run: Run, traces: Mapping[int, Trace], results: list[Result]) -> str:
        """Up to the tool, whose output the findings count lines in, unless a later step failed."""
        trace = traces[run.number]
        lines = needed_lines(run, self.script.lines, self._scratch)
        ran = {key: command for each in traces.values() for key, command in each.ran.items()}
        last = run.tool if trace.is_clean or (trace.fault and trace.fault.of_tool) else None
        command = paste_command(lines, ran, self._scratch, last)
        for name, text in trace.translated.items():
            place = digest(str(self.source.path), self._build.name, run.number)[:16]
            kept = user_cache() / "translated" / place / Path(name).name
            command = command.replace(name, str(kept))
            if any(result.verdict is not Verdict.PASS for result in results):
                with suppress(PycheckError):
                    write_atomically(kept, text)
        return command

    def _skipped(self, reason: str) -> list[Result]:
        names = or_whole_file(self._names)
        chosen = filter(self._options.chooses, names)
        return self._placed(
            [Result(file="", function=n, verdict=Verdict.SKIPPED, reason=reason) for n in chosen]
        )

    def _placed(self, results: list[Result]) -> list[Result]:
        file = shown(self.source.path)
        starts = {each.name: each.first for each in reversed(self.source.outline.functions)}
        for result in results:
            result.file, result.build = file, self._build.name
            result.line = starts.get(result.function or "")
        return results
