"""LLVM's source at one moment, held as a git tree, so that it can be compared by content."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath

from pycheck.base.errors import InputError, PycheckError
from pycheck.llvm.fingerprints import digest
from pycheck.llvm.source.git import GitError, Repository, scratch_index
from pycheck.llvm.source.store import locked, source_home

BACK_END = "llvm/lib/Target/AMDGPU/"
TESTS = "llvm/test/"
BUILT_FOLDERS = ("cmake/", "libc/", "llvm/", "third-party/")
_UNBUILT_FOLDERS = (
    TESTS,
    "libc/test/",
    "llvm/benchmarks/",
    "llvm/docs/",
    "llvm/examples/",
    "llvm/unittests/",
    "llvm/utils/gn/",
)
_OTHER_TARGET = re.compile(r"llvm/lib/Target/(?!AMDGPU/)[^/]+/")
_LANDMARK = "llvm/lib/Target/AMDGPU/CMakeLists.txt"
# Where projects usually keep their copy of LLVM. Any other place is searched for.
_USUAL_FOLDERS = ("", "external/llvm-project/", "llvm-project/", "third_party/llvm-project/")


class NoSourceError(PycheckError):
    """A commit does not hold LLVM, as on a side branch that was merged into a subfolder."""


def is_build_input(path: str) -> bool:
    """Whether a file can affect the tools of an AMDGPU-only build."""
    if _OTHER_TARGET.match(path):
        return path.endswith(".td")  # lists of processors are generated from these
    return path.startswith(BUILT_FOLDERS) and not path.startswith(_UNBUILT_FOLDERS)


@dataclass(frozen=True)
class Snapshot:
    repository: Repository
    tree: str
    """The id of the folder that holds `llvm/`. All paths start there."""
    commit: str | None = None
    """The commit that it is, or that it was patched from."""
    subfolder: str = ""
    """Where that commit has LLVM, with a closing slash."""
    folder: Path | None = None
    """The plain folder that it was read from, which also has the files that it leaves out."""

    @cached_property
    def inputs(self) -> dict[str, tuple[str, str]]:
        """The mode and content id of each file that a build reads."""
        entries = self.repository.records("ls-tree", "-r", self.tree, "--", *BUILT_FOLDERS)
        rows = (entry.split(maxsplit=3) for entry in entries)
        return {path: (mode, blob) for mode, _, blob, path in rows if is_build_input(path)}

    def content_of(self, wanted: Callable[[str], bool] = lambda _: True) -> str:
        """A hash of the wanted inputs."""
        return digest([(path, blob) for path, (_, blob) in self.inputs.items() if wanted(path)])

    def changes_from(self, other: Snapshot) -> list[str]:
        """The inputs that are added, changed or removed."""
        mine, theirs = ({(p, blob) for p, (_, blob) in s.inputs.items()} for s in (self, other))
        return sorted({path for path, _ in mine ^ theirs})

    def read(self, path: str) -> str | None:
        try:
            return self.repository.run("cat-file", "blob", f"{self.tree}:{path}")
        except GitError:
            return None

    def grep(self, pattern: str, *folders: str) -> list[str]:
        """The files that match an extended regular expression."""
        try:
            found = self.repository.records("grep", "-lE", pattern, self.tree, "--", *folders)
        except GitError as error:
            if str(error):
                raise
            return []
        return [name.removeprefix(f"{self.tree}:") for name in found]

    @property
    def version(self) -> str | None:
        text = self.read("cmake/Modules/LLVMVersion.cmake") or self.read("llvm/CMakeLists.txt")
        numbers = re.findall(r"set\(LLVM_VERSION_(?:MAJOR|MINOR|PATCH) (\d+)\)", text or "")
        return ".".join(numbers) or None

    def only(self, wanted: Callable[[str], bool] = lambda _: True) -> Snapshot:
        """The wanted inputs and nothing else."""
        rows = [f"{m} {blob}\t{path}\0" for path, (m, blob) in self.inputs.items() if wanted(path)]
        run = self.repository.run
        with scratch_index() as index:
            run("update-index", "-z", "--index-info", stdin="".join(rows), index=index)
            return Snapshot(self.repository, run("write-tree", "--missing-ok", index=index).strip())

    def check_out(self, folder: Path) -> None:
        """Makes the folder hold this tree, touching only files that differ. The caller locks it."""
        folder.mkdir(parents=True, exist_ok=True)
        index = _own_index(folder.with_suffix(".index"))
        self.repository.run("read-tree", "--reset", "-u", self.tree, index=index, work_tree=folder)
        self.repository.run("clean", "-fdq", index=index, work_tree=folder)


def commit_snapshot(repository: Repository, commit: str, subfolder: str | None = None) -> Snapshot:
    """LLVM as a commit has it: at its top, or in a subfolder, which is found if not given."""
    if subfolder is None:
        subfolder = _find_subfolder(repository, commit)
    subfolder = "".join(f"{part}/" for part in PurePosixPath(subfolder).parts)
    tree = repository.find(f"{commit}:{subfolder}")
    if not tree or not repository.find(f"{tree}:{_LANDMARK}"):
        raise NoSourceError(
            f"commit {commit[:12]} has no {subfolder}{_LANDMARK};"
            " if LLVM is a submodule, name the submodule as the repository"
        )
    return Snapshot(repository, tree, commit, subfolder)


def _find_subfolder(repository: Repository, commit: str) -> str:
    for folder in _USUAL_FOLDERS:
        if repository.find(f"{commit}:{folder}{_LANDMARK}"):
            return folder
    paths = repository.records("ls-tree", "-r", "--name-only", commit)
    found = [path.removesuffix(_LANDMARK) for path in paths if path.endswith(f"/{_LANDMARK}")]
    if len(found) > 1:
        raise PycheckError(f"LLVM is in several subfolders; name one of {', '.join(found)}")
    return found[0] if found else ""


def find_root(folder: Path) -> Path | None:
    """The folder that holds `llvm/`, given that one, `llvm/` itself, or a project round it."""
    folder = folder.resolve()
    places = [*(folder / usual for usual in _USUAL_FOLDERS), folder.parent]
    return next((place for place in places if (place / _LANDMARK).is_file()), None)


def folder_snapshot(folder: Path, whole: bool = False) -> Snapshot:
    """A source tree as it stands, edits included: its build inputs, or all but its tests."""
    root = find_root(folder)
    if root is None:
        raise InputError(f"is not LLVM's source: it has no {_LANDMARK}", folder)
    paths = {path for path in _files(root, whole) if whole or is_build_input(path)}
    repository = Repository.scratch()
    # The index remembers each file's times, so only edited files are read again.
    index = source_home() / "indexes" / f"{digest(str(root), whole)[:32]}.index"
    with locked(index):
        _own_index(index)
        gone = set(repository.records("ls-files", index=index)) - paths
        update_index(repository, index, root, gone, "--force-remove")
        update_index(repository, index, root, paths, "--add")
        return Snapshot(repository, repository.run("write-tree", index=index).strip(), folder=root)


def update_index(
    repository: Repository, index: Path, root: Path, paths: Iterable[str], action: str
) -> None:
    names = "".join(f"{path}\0" for path in sorted(paths))
    repository.run(
        "update-index", action, "-z", "--stdin", stdin=names, index=index, work_tree=root
    )


def _files(root: Path, whole: bool) -> Iterator[str]:
    def enter(path: str) -> bool:
        if path.endswith((".git/", "__pycache__/")) or (root / path / "CMakeCache.txt").exists():
            return False
        return path != TESTS if whole else is_build_input(f"{path}any.td")

    for folder, folders, files in os.walk(root):
        prefix = f"{folder}/".removeprefix(f"{root}/")
        folders[:] = [name for name in folders if enter(f"{prefix}{name}/")]
        yield from (prefix + name for name in files if name != ".git")


def _own_index(index: Path) -> Path:
    """Whoever calls this holds pycheck's lock, so a lock of git's was left by a kill."""
    index.with_suffix(".index.lock").unlink(missing_ok=True)
    return index
