"""Version ranges such as `llvm>=22,<24`, compared at the precision written."""

from dataclasses import dataclass

from packaging.specifiers import InvalidSpecifier, Specifier
from packaging.version import Version


@dataclass(frozen=True)
class VersionRange:
    text: str
    clauses: tuple[Specifier, ...]
    """All must hold. A bare `llvm` has none, and so holds every version."""

    @classmethod
    def parse(cls, text: str) -> VersionRange:
        """Raises ValueError, with a message for the user."""
        text = text.strip()
        advice = f"'{text}' is not a version range such as llvm<24, llvm==23 or llvm>=22,<24"
        rest = text.lower().removeprefix("llvm").strip()
        if not text or "===" in rest:
            raise ValueError(advice)
        clauses = [] if rest in ("", "*") else rest.split(",")
        try:
            return cls(text, tuple(Specifier(c.strip().removeprefix("llvm")) for c in clauses))
        except InvalidSpecifier:
            raise ValueError(advice) from None

    def holds(self, version: Version) -> bool | None:
        """None if only the date could tell, and the snapshot has none (`.dev0`)."""
        answers = {_clause_holds(clause, version) for clause in self.clauses}
        if False in answers:
            return False
        return None if None in answers else True


def _clause_holds(clause: Specifier, version: Version) -> bool | None:
    if clause.version.endswith(".*"):
        return clause.contains(version.base_version)
    written = Version(clause.version)
    if written.dev:
        undated = version.dev == 0 and Version(written.base_version) == Version(
            version.base_version
        )
        return None if undated else clause.contains(version, prereleases=True)
    return clause.contains(".".join(map(str, version.release[: len(written.release)])))
