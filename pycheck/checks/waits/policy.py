"""What a user may say about code that the code does not say itself."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class WaitPolicy:
    volatile: Literal["marked", "system", "device"] = "marked"
    """Which loads and stores must never be replayed, beside atomics: those that MIR marks
    volatile, those at system scope too, or those at device scope as well."""
    replay: Literal["auto", "multi", "single"] = "auto"
    """gfx1250's replay mode. `auto` is multi-group until the code itself says otherwise."""
    expert_scheduling: bool = False
    """Whether expert scheduling mode is already on when the code begins."""
    report_strict: bool = False
    """Whether to warn of waits that are stricter than needed."""


DEFAULT_POLICY = WaitPolicy()
