import pytest

from pycheck.base.errors import InputError
from pycheck.llvm.source.git import Repository
from pycheck.llvm.source.history import History
from pycheck.llvm.source.patches import Conflict, apply_patches, read_patches
from pycheck.llvm.source.snapshot import folder_snapshot
from tests.fake_llvm import BACK_END, Repo

FILE = f"{BACK_END}/A.cpp"
TEST = "llvm/test/CodeGen/AMDGPU/a b.mir"


@pytest.fixture
def repo(tmp_path):
    repo = Repo(tmp_path / "my repo", "deep/down")
    repo.commit({FILE: "one\ntwo\n", TEST: "old\n", "llvm/lib/Target/X86/X.cpp": ""})
    return repo


@pytest.fixture(params=["commit", "folder"])
def source(request, repo):
    if request.param == "folder":
        return folder_snapshot(repo.root)
    return History(Repository.at(repo.folder)).snapshot("HEAD")


@pytest.fixture
def apply(source, tmp_path):
    def run(text):
        (tmp_path / "p.patch").write_bytes(text.encode())
        return apply_patches(source, read_patches([tmp_path / "p.patch"]))

    return run


def diff(path, old="a/", new="b/"):
    return f"--- {old}{path}\n+++ {new}{path}\n@@ -1,2 +1,2 @@\n one\n-two\n+three\n"


@pytest.mark.parametrize(
    "text",
    [
        diff(FILE),
        diff(f"external/llvm-project/{FILE}"),
        diff(FILE.removeprefix("llvm/")),
        diff(FILE, "", ""),
        diff(FILE).removesuffix("\n"),
        diff(FILE, "llvm-project.orig/", "llvm-project/"),
        "\ufeff" + diff(FILE).replace("\n", "\r\n"),
    ],
    ids=[
        "upstream",
        "vendored",
        "inside-llvm",
        "no-prefix",
        "no last newline",
        "plain-diff",
        "bom-crlf",
    ],
)
def test_a_patch_applies_wherever_it_was_made(apply, text):
    assert apply(text).after.read(FILE) == "one\nthree\n"


def test_files_of_other_projects_are_left_out_and_named(apply):
    patched = apply(diff(FILE) + diff("clang/lib/B.cpp"))
    assert patched.left_out == ("clang/lib/B.cpp",)
    assert patched.after.changes_from(patched.before) == [FILE]


def test_tests_are_patched_though_no_build_reads_them(apply):
    patched = apply(f"--- a/{TEST}\t\n+++ b/{TEST}\t\n@@ -1 +1 @@\n-old\n+new\n")
    assert patched.changes("llvm/test/") == [TEST]
    assert patched.diff(TEST) == ["-old", "+new"]
    assert patched.after.content_of() == patched.before.content_of()


def test_a_patch_that_is_in_already_says_so(apply):
    with pytest.raises(Conflict, match="seems to have it already") as raised:
        apply(diff(FILE).replace("-two\n+three", "-zero\n+two"))
    assert (raised.value.path, raised.value.hunk.splitlines()[2]) == (FILE, "-zero")


@pytest.mark.parametrize("text", ["", "<html>Not found</html>", diff("../../etc/x")])
def test_what_is_not_a_patch_of_this_tree_is_refused(apply, text):
    with pytest.raises(InputError, match=r"p\.patch"):
        apply(text)


def test_a_folder_is_read_as_it_stands_without_its_build_folders(repo):
    first = folder_snapshot(repo.root / "llvm")
    repo.write({"llvm/out/CMakeCache.txt": "", "llvm/lib/Target/X86/X.cpp": "other"})
    assert folder_snapshot(repo.root).content_of() == first.content_of()
    repo.write({FILE: None, f"{BACK_END}/B.cpp": ""})
    assert folder_snapshot(repo.root).changes_from(first) == [FILE, f"{BACK_END}/B.cpp"]
