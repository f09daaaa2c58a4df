from dataclasses import replace

import pytest

from pycheck.suite.discovery import find_tests
from tests.suite.runner.samples import FAILING, PASSING, rules, verdicts, write

# The shape of LLVM's own: a template that CMake fills in, and a main file that needs its values.
TREE = {
    "llvm/test/lit.site.cfg.py.in": """\
@LIT_SITE_CFG_IN_HEADER@
config.llvm_src_root = path(r"@LLVM_SOURCE_DIR@")
config.llvm_tools_dir = path(r"@LLVM_TOOLS_DIR@")
config.targets_to_build = "@TARGETS_TO_BUILD@"
config.have_something_new = @LLVM_ENABLE_SOMETHING_NEW@
import lit.llvm
lit.llvm.initialize(lit_config, config)
lit_config.load_config(config, os.path.join(config.llvm_src_root, "test/lit.cfg.py"))
""",
    "llvm/test/lit.cfg.py": """\
import lit.formats
from lit.llvm import llvm_config
config.test_format = lit.formats.ShTest(not llvm_config.use_lit_shell)
config.suffixes = [".mir", ".txt"]
config.excludes = ["Inputs", "README.txt"]
config.targets = frozenset(config.targets_to_build.split())
if config.have_something_new:
    config.available_features.add("something-new")
llvm_config.use_default_substitutions()
llvm_config.add_tool_substitutions(["llc"], config.llvm_tools_dir)
llvm_config.feature_config([("--assertion-mode", {"ON": "asserts"})])
""",
    "llvm/test/AMDGPU/lit.local.cfg": """\
config.unsupported = "AMDGPU" not in config.root.targets
config.substitutions.append(("%cpu", "gfx90a"))
""",
    "llvm/test/Other/lit.local.cfg": 'config.unsupported = "Other" not in config.root.targets\n',
}
NEEDS_NEW = "# REQUIRES: something-new\n" + PASSING


@pytest.fixture(autouse=True)
def tree(tmp_path):
    write(tmp_path, TREE)
    return tmp_path / "llvm/test"


@pytest.mark.parametrize("major", [21, 22])
def test_an_unconfigured_tree_runs_with_only_a_pin(run, pinned, major):
    def verdict(text, folder="AMDGPU"):
        return run(text, name=f"llvm/test/{folder}/test.mir", build=pinned(major))[0].verdict

    assert verdict(PASSING.replace("gfx90a", "%cpu")) == "pass"
    assert verdict(FAILING) == "fail"
    assert verdict(FAILING, "Other") == "skipped"
    assert verdict("# REQUIRES: asserts\n" + PASSING) == "skipped"
    assert verdict(NEEDS_NEW) == "skipped"


def test_a_build_folders_own_site_configuration_is_used(run, pinned, tmp_path, tree):
    bin_folder = tmp_path / "build/bin"
    values = {
        "@LIT_SITE_CFG_IN_HEADER@": "path = str",
        "@LLVM_SOURCE_DIR@": tree.parent,
        "@LLVM_TOOLS_DIR@": bin_folder,
        "@TARGETS_TO_BUILD@": "AMDGPU",
        "@LLVM_ENABLE_SOMETHING_NEW@": 1,
    }
    site = TREE["llvm/test/lit.site.cfg.py.in"]
    for name, value in values.items():
        site = site.replace(name, str(value))
    write(tmp_path, {"build/test/lit.site.cfg.py": site})
    bin_folder.symlink_to(pinned(22).bin)
    build = replace(pinned(22), bin=bin_folder)
    assert verdicts(run(NEEDS_NEW, name="llvm/test/AMDGPU/test.mir", build=build)) == {"f": "pass"}


def test_the_configuration_says_which_files_are_tests(pinned, tree):
    names = ["a.mir", "b.txt", "c.ll", "README.txt", "Inputs/d.mir", ".e.mir"]
    write(tree / "AMDGPU", dict.fromkeys(names, ""))
    assert [path.name for path in find_tests([tree], pinned(22))] == ["a.mir", "b.txt"]


def test_outside_a_suite_a_file_must_look_like_a_test(pinned, tmp_path):
    write(tmp_path / "own", {"a.mir": PASSING, "data.s": "s_nop 0", "lost.mir": "# ASSERT: True"})
    assert [path.name for path in find_tests([tmp_path / "own"], pinned(22))] == [
        "a.mir",
        "lost.mir",
    ]


def test_a_broken_configuration_is_an_error(run, tree):
    write(tree, {"Broken/lit.local.cfg": "config.no_such_thing.add(1)\n"})
    (result,) = run(PASSING, name="llvm/test/Broken/test.mir")
    assert result.verdict == "error"
    assert "no_such_thing" in result.reason


def test_a_processor_that_never_was_is_only_a_warning_for_llvms_plain_tests(run):
    text = PASSING.replace("gfx90a", "gfx800").replace("S_NOP 3", "S_ENDPGM")
    (result,) = run(text, name="llvm/test/AMDGPU/test.mir")
    assert (result.verdict, rules(result)) == ("pass", ["no-such-processor"])
    assert verdicts(run(text, name="llvm/test/AMDGPU/test.mir", verify=True)) == {"f": "error"}
    assert verdicts(run(text, name="own/test.mir")) == {"f": "error"}
