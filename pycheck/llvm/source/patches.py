"""Applying patches to a snapshot, wherever the tree that they were made in keeps LLVM."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pycheck.base.errors import InputError, PycheckError
from pycheck.base.files import read_text
from pycheck.llvm.source.git import GitError, Repository, scratch_index
from pycheck.llvm.source.history import History
from pycheck.llvm.source.snapshot import Snapshot, update_index

_LLVM_FOLDERS = r"(cmake|docs|include|lib|test|tools|unittests|utils)/"
# Whatever the user's git configuration says, these give a diff that `git apply` reads.
_PLAIN_DIFF = ("diff-tree", "-r", "-p", "--binary", "--no-ext-diff", "--no-textconv")


@dataclass(frozen=True)
class Patch:
    name: str
    text: str
    after: str | None = None
    """The commit that it was made on, if that is known."""


class Conflict(PycheckError):
    """A patch does not apply."""

    def __init__(self, message: str, patch: Patch, path: str, hunk: str) -> None:
        super().__init__(f"{patch.name} does not apply: {message}\n{hunk}".rstrip())
        self.patch, self.path, self.hunk = patch, path, hunk


def read_patches(paths: Sequence[Path]) -> list[Patch]:
    """A folder stands for the patches in it, in the order of their names."""
    files = []
    for path in paths:
        inside = sorted([*path.glob("*.patch"), *path.glob("*.diff")]) if path.is_dir() else [path]
        if not inside:
            raise InputError("holds no .patch or .diff file", path)
        files += inside
    # git takes a patch that lacks its last newline for a corrupt one.
    texts = {file: read_text(file).removesuffix("\n") + "\n" for file in files}
    return [Patch(str(file), texts[file], _parent_in_mail(texts[file])) for file in files]


def _parent_in_mail(text: str) -> str | None:
    header = re.match(r"(?:From|commit) ([0-9a-f]{40})\b", text)
    return f"{header[1]}^" if header else None


def range_patch(history: History, span: str) -> Patch:
    """All that a range of commits changes, as a pull request shows it."""
    old, new = history.ends(span)
    fork = history.merge_base(old, new)
    if fork == new:
        raise PycheckError(f"the range {span} holds no commit")
    trees = (history.snapshot(commit).tree for commit in (fork, new))
    return Patch(span, history.repository.run(*_PLAIN_DIFF, *trees), fork)


@dataclass(frozen=True)
class Patched:
    before: Snapshot
    """With all the files that the patches name, even those that no build reads."""
    after: Snapshot
    left_out: tuple[str, ...]
    """Files of other projects, which this source does not have."""

    def changes(self, folder: str) -> list[str]:
        trees = (self.before.tree, self.after.tree)
        return self.after.repository.records("diff-tree", "-r", "--name-only", *trees, "--", folder)

    def diff(self, path: str) -> list[str]:
        """The lines that a file loses and gains, each after its sign."""
        trees = (self.before.tree, self.after.tree)
        text = self.after.repository.run(*_PLAIN_DIFF, "-U0", *trees, "--", f":(literal){path}")
        return re.findall(r"^[-+].*", text.partition("\n@@")[2], re.MULTILINE)


def apply_patches(source: Snapshot, patches: Sequence[Patch]) -> Patched:
    repository = source.repository
    placed = [_Placement.of(patch, source) for patch in patches if patch.text or not patch.after]
    before = _with_files(source, {path for one in placed for path in one.paths})
    tree = before.tree
    for placement in placed:
        tree = placement.apply(repository, tree)
    left_out = tuple(name for placement in placed for name in placement.left_out)
    return Patched(before, replace(before, tree=tree), left_out)


def _with_files(source: Snapshot, paths: set[str]) -> Snapshot:
    if source.folder is None:
        return source
    present = [path for path in paths if (source.folder / path).is_file()]
    with scratch_index() as index:
        source.repository.run("read-tree", source.tree, index=index)
        update_index(source.repository, index, source.folder, present, "--add")
        return replace(source, tree=source.repository.run("write-tree", index=index).strip())


@dataclass(frozen=True)
class _Placement:
    """How the names in a patch map to a snapshot's: add `directory`, then take off `prefix`."""

    patch: Patch
    directory: str
    prefix: str
    paths: tuple[str, ...]
    left_out: tuple[str, ...]

    @classmethod
    def of(cls, patch: Patch, source: Snapshot) -> _Placement:
        names = _names_in(patch, source.repository)
        anchors = (re.match(rf"((?:.*?/)??)llvm/{_LLVM_FOLDERS}", name) for name in names)
        prefixes = [anchor[1] for anchor in anchors if anchor]
        is_inside_llvm = not prefixes and any(re.match(_LLVM_FOLDERS, name) for name in names)
        directory, prefix = "llvm/" if is_inside_llvm else "", min(prefixes, key=len, default="")
        folders = source.repository.records("ls-tree", "-d", "--name-only", source.tree)

        def is_here(name: str) -> bool:
            top, slash, _ = name.removeprefix(prefix).partition("/")
            return name.startswith(prefix) and (top in folders or not slash)

        names = [directory + name for name in names]
        paths = tuple(name.removeprefix(prefix) for name in names if is_here(name))
        return cls(patch, directory, prefix, paths, tuple(n for n in names if not is_here(n)))

    def apply(self, repository: Repository, tree: str) -> str:
        moved = [f"--prefix={self.prefix}"] if self.prefix else []
        options = [f"--directory={self.directory}", *(f"--exclude={n}" for n in self.left_out)]
        with scratch_index() as index:
            repository.run("read-tree", *moved, tree, index=index)
            try:
                repository.run("apply", "--cached", *options, stdin=self.patch.text, index=index)
            except GitError as error:
                raise self._conflict(repository, index, options, str(error)) from None
            return repository.run("write-tree", "--missing-ok", *moved, index=index).strip()

    def _conflict(
        self, repository: Repository, index: Path, options: list[str], said: str
    ) -> Conflict:
        failed = re.search(r"patch failed: (.*):(\d+)", said) or re.search(
            r"error: (.*?): ()", said
        )
        name, line = failed.groups() if failed else ("", "")
        message = said.replace("error: ", "").splitlines()[0]
        try:
            repository.run(
                "apply", "--cached", "--check", "-R", *options, stdin=self.patch.text, index=index
            )
            message += "; the base seems to have it already"
        except GitError:
            pass
        hunks = _hunks(self.patch.text, name.removeprefix(self.directory))
        hunk = next((h for h in hunks if re.match(rf"@@ -{line or r'[0-9]+'}\b", h)), "")
        return Conflict(message, self.patch, name.removeprefix(self.prefix), hunk)


def _names_in(patch: Patch, repository: Repository) -> list[str]:
    """Before and after the patch: they differ for a file that it renames."""
    try:
        listings = [
            repository.run("apply", "--numstat", "-z", *reverse, stdin=patch.text)
            for reverse in ((), ("-R",))
        ]
    except GitError as error:
        said = str(error).removeprefix("error: ").partition(" (allow with")[0]
        raise InputError(f"is not a patch: {said}", patch.name) from None
    names = [row.split("\t", 2)[2] for rows in listings for row in rows.split("\0")[:-1]]
    if any(name.startswith("/") or ".." in name.split("/") for name in names):
        raise InputError("names a file outside the source tree", patch.name)
    return list(dict.fromkeys(names))


def _hunks(text: str, name: str) -> Iterator[str]:
    for part in re.split(r"^(?=--- .*\n\+\+\+ )", text, flags=re.MULTILINE):
        if name in part.partition("\n@@")[0]:
            yield from re.findall(r"^@@ .*\n(?:(?!-- \n)[-+ \\].*\n|\n)*", part, re.MULTILINE)


def prerequisites(conflict: Conflict, base: Snapshot, history: History) -> list[str]:
    """The commits most likely to be missing from the base, oldest first.

    They wrote lines that the hunk expects and the base lacks. Failing that, they are the last
    ones to touch the file.
    """
    repository = history.repository
    parent = conflict.patch.after and repository.find(f"{conflict.patch.after}^{{commit}}")
    revisions = [parent or "--all"]
    if base.commit and repository.find(f"{base.commit}^{{commit}}"):
        revisions.append(f"^{base.commit}")
    have = {line.strip() for line in (base.read(conflict.path) or "").splitlines()}
    expected = [line[1:].strip() for line in conflict.hunk.splitlines() if line[:1] in (" ", "-")]
    lacking = [_literal(line) for line in expected if line and line not in have]
    searches = [["-n10", f"-G{'|'.join(lacking)}"]] if lacking else []
    for search in [*searches, ["-n3"]]:
        options = ["--format=%H", "--no-merges", "--no-patch", "--reverse", *search]
        if found := repository.run("log", *options, *revisions, "--", f"*{conflict.path}").split():
            return [history.title(commit) for commit in found]
    return []


def _literal(text: str) -> str:
    """As a POSIX extended regular expression."""
    return re.sub(r"[\\^$.|?*+()\[{]", r"\\\g<0>", text)
