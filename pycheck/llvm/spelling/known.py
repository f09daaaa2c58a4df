"""What the shipped pins have between them, as listed by `scripts/generate_known_names.py`."""

import json
from collections.abc import Collection
from functools import cache
from pathlib import Path
from typing import Literal

TABLE = Path(__file__).with_name("known.json")


@cache
def known(kind: Literal["passes", "new passes", "options", "classes"]) -> Collection[str]:
    """Oldest first. Except for legacy passes, what every pin has is left out."""
    return dict.fromkeys(json.loads(TABLE.read_text())[kind].split())
