"""What the parts that execute one test on one build share."""

from dataclasses import dataclass
from pathlib import Path

from pycheck.suite.adapter.config import Folder
from pycheck.suite.command_cache import CommandCache
from pycheck.suite.options import RunOptions
from pycheck.suite.source import Source
from pycheck.suite.tools import Toolbox


@dataclass(frozen=True)
class Context:
    source: Source
    folder: Folder
    toolbox: Toolbox
    options: RunOptions
    scratch: Path
    """The test's working folder, which holds `%t`. pycheck's own files go into its parent."""
    cache: CommandCache


@dataclass(frozen=True)
class Treatment:
    """How one run departs from what its RUN line says."""

    is_fitted: bool = False
    """Whether it is first translated to the build's spelling."""
    is_read: bool = False
    """Whether the output is read as code, and so must be free of messages."""
    takes_any_processor: bool = False
    """Whether a processor that no build has is only noted, as lit would have it."""
    left_out: frozenset[str] = frozenset()
    """Functions of a MIR test that are kept from the tool, and their checks from FileCheck."""
    output: bytes | None = None
    """Stands in for the tool's output, so that the tool is not run."""
