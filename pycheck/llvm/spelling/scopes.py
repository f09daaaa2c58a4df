"""The domains of alias scopes. From 24, their second operand says whether scopes are disjoint."""

import re

from pycheck.llvm.spelling.draft import Draft

_USE = re.compile(r"!(?:alias\.scope|noalias) (!\d+)|scope\.decl\(metadata (!\d+)")
_NODE = re.compile(r'(!\d+) = (?:distinct )?!\{((?:[^"}\n]|"[^"\n]*")*)\}')
_FIRST_OPERAND = re.compile(r' *(?:!\d+|!"[^"]*")')
_DISJOINT = re.compile(r", *i1 (true|false)")
_PROBE = """
define void @f(ptr addrspace(1) %p) {
  store i32 0, ptr addrspace(1) %p, !alias.scope !0
  ret void
}
!0 = !{!1}
!1 = distinct !{!1, !2}
!2 = distinct !{!2, i1 false, !"domain"}
"""


def to_build(draft: Draft) -> None:
    if "!alias.scope" not in draft.text and "!noalias" not in draft.text:
        return
    domains = _domains(draft.text)
    answer = draft.build.probe("-mtriple=amdgcn", "-filetype=null", input=_PROBE)
    has_operand = answer.status == 0

    def respell(node: re.Match[str]) -> str:
        first = _FIRST_OPERAND.match(node[2]) if node[1] in domains else None
        if not first:
            return node[0]
        disjoint = _DISJOINT.match(node[2], first.end())
        if bool(disjoint) == has_operand:
            return node[0]
        if disjoint and disjoint[1] == "true":
            raise draft.lacking("disjoint alias scopes")
        draft.note("the domains of alias scopes")
        rest = node[2][disjoint.end() :] if disjoint else f", i1 false{node[2][first.end() :]}"
        return f"{node[0].partition('{')[0]}{{{first[0]}{rest}}}"

    draft.text = _NODE.sub(respell, draft.text)


def _domains(text: str) -> set[str]:
    """An access names a list of scopes, and a scope's second operand is its domain."""
    nodes = {name: re.findall(r'!\d+|!"[^"]*"', operands) for name, operands in _NODE.findall(text)}
    lists = {on_access or declared for on_access, declared in _USE.findall(text)}
    scopes = {scope for name in lists for scope in nodes.get(name, ())}
    return {domain for scope in scopes for domain in nodes.get(scope, ())[1:2]}
