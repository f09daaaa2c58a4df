"""The commits of a repository: ranges, ancestry, and which of them touch what."""

import re
from dataclasses import dataclass
from pathlib import Path

from pycheck.base.errors import PycheckError
from pycheck.llvm.fingerprints import digest
from pycheck.llvm.source.git import GitError, Repository, git
from pycheck.llvm.source.snapshot import Snapshot, commit_snapshot
from pycheck.llvm.source.store import keep, locked, say


@dataclass(frozen=True)
class History:
    repository: Repository
    subfolder: str | None = None
    """Where LLVM is; None looks for it in each commit."""

    def snapshot(self, revision: str) -> Snapshot:
        return commit_snapshot(self.repository, self.repository.commit(revision), self.subfolder)

    def ends(self, span: str) -> tuple[str, str]:
        """The commits of `OLD..NEW`."""
        if not (sides := re.fullmatch(r"(.+?)\.{2,3}(.*)", span)):
            raise PycheckError(f"'{span}' is not a range of commits: write OLD..NEW")
        return self.repository.commit(sides[1]), self.repository.commit(sides[2] or "HEAD")

    def merge_base(self, one: str, other: str) -> str:
        try:
            return self.repository.run("merge-base", one, other).strip()
        except GitError:
            raise PycheckError(
                f"{one[:12]} and {other[:12]} have no common ancestor; is the clone shallow?"
            ) from None

    def parents(self, old: str, new: str) -> dict[str, tuple[str, ...]]:
        """The commits of `old..new`, each after its parents."""
        lines = self.repository.run(
            "rev-list", "--topo-order", "--reverse", "--parents", f"{old}..{new}"
        )
        return {row[0]: tuple(row[1:]) for row in map(str.split, lines.splitlines())}

    def touching(self, old: str, new: str, path: str) -> set[str]:
        return set(
            self.repository.run("rev-list", "--full-history", f"{old}..{new}", "--", path).split()
        )

    def bisect_ends(self) -> tuple[str, str] | None:
        """An old commit and the new one of the `git bisect` that is going on, if one is."""
        terms = self.repository.git_dir / "BISECT_TERMS"
        if not terms.is_file():
            return None
        new_term, old_term = terms.read_text().split()
        new = self.repository.find(f"refs/bisect/{new_term}")
        olds = self.repository.run("rev-parse", f"--glob=refs/bisect/{old_term}-*").split()
        return (olds[0], new) if olds and new else None

    def show(self, commit: str, layout: str) -> str:
        return self.repository.run("log", "-1", f"--format={layout}", commit, "--").strip()

    def describe(self, commit: str) -> str:
        """Its author, date, message and files."""
        shown = ("--format=medium", "--stat=100,80,20", "--no-color", "--no-decorate")
        return self.repository.run("show", *shown, commit, "--").rstrip()

    def title(self, commit: str) -> str:
        return f"{commit[:12]} {self.show(commit, '%s')}"


def fetch(url: str, revision: str) -> tuple[Repository, str]:
    """One commit of a remote repository. A full hash that is already here is not fetched again."""
    folder = keep("remotes", digest(url), lambda new: git("init", "--bare", "--template=", cwd=new))
    repository = Repository(folder, folder / "objects")
    with locked(folder.parent):
        if repository.find(f"refs/pycheck/{revision}"):
            return repository, revision
        say(f"fetching {revision}")
        _run_in(folder, "fetch", "-q", "--depth=1", "--no-tags", "--end-of-options", url, revision)
        commit = repository.commit("FETCH_HEAD")
        _run_in(folder, "update-ref", f"refs/pycheck/{commit}", commit)
    return repository, commit


def _run_in(folder: Path, *arguments: str) -> None:
    git(*arguments, cwd=folder, GIT_DIR=str(folder))
