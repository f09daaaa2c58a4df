"""Reading a user's git repository without changing it.

Git runs with an index, a work tree and an object folder of pycheck's own. The user's objects are
only borrowed, so their checkout, index, refs and `git bisect` state stay as they are.
"""

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from pycheck.base.errors import InputError, PycheckError
from pycheck.llvm.source.store import keep, source_home

# Settings that would write into the user's repository, run their programs or change what is read.
_NEUTRAL_SETTINGS = (
    "apply.ignoreWhitespace=no",
    "apply.whitespace=nowarn",
    "core.autocrlf=false",
    "core.fsmonitor=false",
    f"core.hooksPath={os.devnull}",
    "core.quotePath=false",
    "core.sparseCheckout=false",
    "core.splitIndex=false",
    "gc.auto=0",
    "log.showSignature=false",
    "maintenance.auto=false",
    "submodule.recurse=false",
)
_LOCATION_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR")


class GitError(PycheckError):
    """A git command failed; the message is git's own."""


def git(*arguments: str | Path, cwd: Path, stdin: str = "", **variables: str) -> str:
    if not shutil.which("git"):
        raise PycheckError("git is needed to work with LLVM's source, and is not on the PATH")
    inherited = {key: value for key, value in os.environ.items() if key not in _LOCATION_VARIABLES}
    done = subprocess.run(
        ["git", *(word for setting in _NEUTRAL_SETTINGS for word in ("-c", setting)), *arguments],
        cwd=cwd,
        env=inherited | {"LC_ALL": "C", "GIT_OPTIONAL_LOCKS": "0"} | variables,
        input=stdin.encode(errors="surrogateescape"),
        capture_output=True,
    )
    if done.returncode:
        raise GitError(done.stderr.decode(errors="replace").strip())
    return done.stdout.decode(errors="surrogateescape")


@dataclass(frozen=True)
class Repository:
    git_dir: Path
    objects: Path

    @classmethod
    def at(cls, folder: Path) -> Repository:
        """The repository that holds the folder."""
        query = ("rev-parse", "--path-format=absolute", "--git-dir", "--git-path", "objects")
        if not folder.is_dir():
            raise InputError("is not a folder", folder)
        try:
            git_dir, objects = git(*query, cwd=folder).splitlines()
        except GitError as error:
            raise InputError(str(error).removeprefix("fatal: "), folder) from None
        return cls(Path(git_dir), Path(objects))

    @classmethod
    def scratch(cls) -> Repository:
        """One without history, for source that is in no repository."""
        folder = keep("git", "scratch", lambda new: git("init", "--bare", "--template=", cwd=new))
        return cls(folder, folder / "objects")

    def run(
        self,
        *arguments: str | Path,
        stdin: str = "",
        index: Path | None = None,
        work_tree: Path | None = None,
    ) -> str:
        home = source_home()
        (home / "git-objects").mkdir(parents=True, exist_ok=True)
        return git(
            *arguments,
            cwd=work_tree or home,
            stdin=stdin,
            GIT_DIR=str(self.git_dir),
            GIT_WORK_TREE=str(work_tree or home),
            GIT_INDEX_FILE=str(index or home / "no-index"),
            GIT_OBJECT_DIRECTORY=str(home / "git-objects"),
            GIT_ALTERNATE_OBJECT_DIRECTORIES=str(self.objects),
        )

    def records(self, command: str, *arguments: str, index: Path | None = None) -> list[str]:
        """The output of a command that takes `-z`."""
        return self.run(command, "-z", *arguments, index=index).split("\0")[:-1]

    def find(self, name: str) -> str | None:
        """The id of the object with that name, if there is one."""
        try:
            return self.run("rev-parse", "-q", "--verify", "--end-of-options", name).strip()
        except GitError:
            return None

    def commit(self, revision: str) -> str:
        if found := self.find(f"{revision}^{{commit}}"):
            return found
        raise PycheckError(f"'{revision}' is not a commit of {self.git_dir}")


@contextmanager
def scratch_index() -> Iterator[Path]:
    with TemporaryDirectory(prefix="pycheck-") as folder:
        yield Path(folder, "index")
