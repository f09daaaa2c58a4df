"""Spreading work over processes, and the progress bar of long work."""

import gc
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
lazy import tempfile
lazy from concurrent.futures import Future, ProcessPoolExecutor
lazy from multiprocessing import get_context, parent_process

lazy from rich.console import Console
lazy from rich.markup import escape
lazy from rich.progress import Progress


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


@contextmanager
def progress_bar(title: str, total: float | None) -> Iterator[Callable[[float], None]]:
    """Yields a function that advances a bar, drawn only if standard error is a terminal."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    with Progress(
        console=Console(stderr=True), transient=True, redirect_stdout=False, redirect_stderr=False
    ) as progress:
        task = progress.add_task(escape(title), total=total)
        yield lambda step: progress.advance(task, step)


@contextmanager
def few_collections() -> Iterator[None]:
    """While a program is built, all that the garbage collector would scan is still in use."""
    thresholds = gc.get_threshold()
    gc.set_threshold(100_000, 20, 20)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


def parallel_map[Task, Outcome](
    work: Callable[[Task], Outcome], tasks: Iterable[Task], jobs: int
) -> Iterator[Outcome]:
    """`map` over `jobs` processes. Tasks are drawn as needed, so memory stays flat."""
    if jobs <= 1:
        yield from map(work, tasks)
        return
    # A forked worker has the tables loaded, and the spaces that a user's script declared.
    context = get_context("fork" if sys.platform == "linux" else None)
    scratch = tempfile.TemporaryDirectory(prefix="pycheck-", ignore_cleanup_errors=True)
    pool = ProcessPoolExecutor(jobs, context, _start_worker, (scratch.name,))
    running: deque[Future[Outcome]] = deque()
    try:
        for task in tasks:
            running.append(pool.submit(work, task))
            if len(running) > 8 * jobs:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
        scratch.cleanup()


def _start_worker(scratch: str) -> None:
    """At Ctrl-C, or once its parent is killed, a worker just dies. The parent clears up."""

    def follow_parent() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    tempfile.tempdir = scratch
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=follow_parent, daemon=True).start()
