"""Attributes in the IR that only permit optimisations. A build that lacks one can do without."""

import re

from pycheck.llvm.spelling.draft import Draft

# A declaration that tries the attribute, and how to rewrite it where that is refused.
_HINTS = {
    "nocreateundeforpoison": ("void @f() nocreateundeforpoison", [(" nocreateundeforpoison", "")]),
    "nofreeobj": ("nofreeobj ptr @f()", [(" nofreeobj", "")]),
    "dead_on_return": ("void @f(ptr dead_on_return)", [(r" dead_on_return(\(\d+\))?", "")]),
    "captures": (
        "void @f(ptr captures(none))",
        [(r" captures\(none\)", " nocapture"), (r" captures\([\w:, ]*\)", "")],
    ),
}


def to_build(draft: Draft) -> None:
    for name, (declaration, rewrites) in _HINTS.items():
        if f" {name}" in draft.text and _refuses(draft, declaration):
            for old, new in rewrites:
                _rewrite(draft, name, old, new)


def _refuses(draft: Draft, declaration: str) -> bool:
    arguments = ("-mtriple=amdgcn", "-filetype=null")
    return draft.build.probe(*arguments, input=f"declare {declaration}").status != 0


def _rewrite(draft: Draft, name: str, old: str, new: str) -> None:
    def replace(found: re.Match[str]) -> str:
        if found["kept"]:
            return found[0]
        draft.note(f"the IR attribute {name}")
        return new

    strings_and_comments = r'"[^"\n]*"|;.*|^#.*'
    pattern = rf"(?P<kept>{strings_and_comments})|{old}(?![\w.])"
    draft.text = re.sub(pattern, replace, draft.text, flags=re.MULTILINE)
