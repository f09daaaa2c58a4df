"""How the target is named: the triple, the processor, and the XNACK and SRAMECC modes."""

import re

from pycheck.base.errors import PycheckError, did_you_mean
from pycheck.isa.targets import processor_names, processor_of_triple
from pycheck.llvm.invocation import parse_invocation
from pycheck.llvm.spelling.draft import BOM, Draft
from pycheck.program.mir.documents import read_fields, split_documents

_MODES = ("xnack", "sramecc")
_MODULE_TRIPLE = re.compile(r'(target triple *= *")(amdgpu[^"]*)')
_TARGET_ID = re.compile(r"(amdg[\w.]+)-(\w*-\w*)-(?:unknown)?-(gfx[\w-]+)")
_MODE_FLAG = re.compile(r'^[^;#\n]*!"amdgpu\.(xnack|sramecc)", *i32 ([01])', re.MULTILINE)
# A line of a module, up to its comment. IR is free of form, so more can follow on the line.
_IR_CODE = re.compile(r'^[ \t]+(?=[^\s;])(?:[^;"\r\n]|"[^"\n]*")+', re.MULTILINE)
# Far past the numbers that a module's own metadata has.
_FIRST_NODE = 900_000_000


def to_build(draft: Draft) -> None:
    respell_triple(draft)
    if "xnack" in draft.build.features:
        _modes_to_features(draft)
    elif not draft.is_bitcode:
        _modes_to_module_flags(draft)


def to_test(draft: Draft, output: str) -> str:
    """A target id starts with the triple, whose empty last part is `unknown` from 23."""
    if "amdgcn_target" not in output and "amdhsa.target" not in output:
        return output
    expected = {found[0]: found.groups() for found in _TARGET_ID.finditer(draft.checks)}
    # The architecture is spelling only where the command's was rewritten.
    was_rewritten = any("translated triple" in note for note in draft.notes)

    def respell(found: re.Match[str]) -> str:
        for text, (architecture, *rest) in ({} if found[0] in expected else expected).items():
            if rest == list(found.groups()[1:]) and (was_rewritten or architecture == found[1]):
                draft.note("the target id in the output to the test's form")
                return text
        return found[0]

    return _TARGET_ID.sub(respell, output)


def require_processors(draft: Draft) -> None:
    """`llc` only warns of a processor that it lacks, and then compiles for none."""
    invocation = parse_invocation(draft.argv)
    name = invocation.mcpu
    if not name or not invocation.triple.startswith("amdg") or name in draft.build.processors:
        return
    if name in processor_names():
        raise draft.lacking(f"processor {name}")
    if name != "help":
        raise PycheckError(f"unknown processor '{name}'{did_you_mean(name, processor_names())}")


def respell_triple(draft: Draft) -> None:
    """`amdgpu12.50-amd-amdhsa` is `amdgcn-amd-amdhsa` with `-mcpu=gfx1250`."""
    processors = []

    def respell(triple: str) -> str:
        if not triple.startswith("amdgpu") or _takes_subarchitectures(draft):
            return triple
        processors.append(processor_of_triple(triple))
        old = re.sub(r"^[^-]*", "amdgcn", triple)
        draft.note(f"triple {triple} to {old}")
        return old

    draft.rewrite_option("m?triple", respell)
    has_own_triple = any(re.match("--?m?triple", word) for word in draft.argv)
    from_command = list(processors)
    if '"amdgpu' in draft.text:
        draft.text = _MODULE_TRIPLE.sub(lambda found: found[1] + respell(found[2]), draft.text)
    processor = next(iter(from_command if has_own_triple else processors), None)
    if processor and not parse_invocation(draft.argv).mcpu:
        draft.argv.append(f"-mcpu={processor}")


def _takes_subarchitectures(draft: Draft) -> bool:
    return draft.build.probe("-mtriple=amdgpu9.00", "-filetype=null").status == 0


def _modes_to_features(draft: Draft) -> None:
    if '"amdgpu.' not in draft.text:
        return
    mattr = parse_invocation(draft.argv).mattr
    for mode, value in _MODE_FLAG.findall(draft.text):
        if mode not in mattr:
            feature = f"-mattr={'+' if value == '1' else '-'}{mode}"
            draft.argv.append(feature)
            draft.note(f"module flag amdgpu.{mode} to {feature}")


def _modes_to_module_flags(draft: Draft) -> None:
    modes: dict[str, bool] = {}

    def without_modes(features: str) -> str:
        words = features.split(",")
        modes.update({word.lstrip("+-"): word[0] != "-" for word in words if _is_mode(word)})
        return ",".join(word for word in words if not _is_mode(word))

    draft.rewrite_option("mattr", without_modes)
    if not modes:
        return
    flagged = {mode: value == "1" for mode, value in _MODE_FLAG.findall(draft.text)}
    nodes = []
    for number, (mode, is_on) in enumerate(modes.items(), _FIRST_NODE):
        if flagged.get(mode, is_on) != is_on:
            raise PycheckError(f"-mattr and the module flag amdgpu.{mode} disagree")
        draft.note(f"-mattr={'+' if is_on else '-'}{mode} to the module flag amdgpu.{mode}")
        if mode not in flagged:
            flag = f'!{number} = !{{i32 1, !"amdgpu.{mode}", i32 {is_on:d}}}'
            nodes.append(f"!llvm.module.flags = !{{!{number}}} {flag}")
    ir = " ".join(nodes)
    draft.text = (
        _add_to_mir(draft.text.removeprefix(BOM), ir) if draft.is_mir else f"{draft.text}\n{ir}\n"
    )


def _is_mode(feature: str) -> bool:
    return feature.lstrip("+-") in _MODES


def _add_to_mir(text: str, ir: str) -> str:
    """Keeps each line's number, unless there is no module and no two comments to give up."""
    documents = list(split_documents(text))
    if documents and documents[0].is_module:
        module = documents[0].content
        code = list(_IR_CODE.finditer(module, module.find("\n")))
        if not code:
            return text.replace(module, f"{module.rstrip()}\n  {ir}\n", 1)
        end = text.index(module) + code[-1].end()
        return f"{text[:end]} {ir}{text[end:]}"
    names = [read_fields(document, "the input")[0].get("name") for document in documents]
    stubs = " ".join(f'define void @"{name}"() {{ entry: unreachable }}' for name in names)
    rest = re.sub(r"\A(?:[ \t]*(?:#.*|\r)?\n){0,2}", "", text)
    opening = "" if not documents or documents[0].text.startswith("---") else "---\n"
    return f"--- |\n  {stubs} {ir}\n{opening}{rest}"
