"""The wait checker: every needed wait is there, and none was dropped. Start at `analysis.py`."""

from pycheck.base.config import WaitPolicy
from pycheck.checks.waits.checker import check_waits
from pycheck.checks.waits.obligations import check_obligations
from pycheck.checks.waits.rules import RULES

__all__ = ["RULES", "WaitPolicy", "check_obligations", "check_waits"]
