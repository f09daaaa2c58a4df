"""Writes the opcode and processor tables in `pycheck/isa/tables` from LLVM's records.

    python scripts/generate_isa_tables.py amdgpu.json

`tablegen_records.py` says how to make the input.
"""

import json
import re
import sys
from pathlib import Path

from tablegen_records import load_records

TABLES = Path(__file__).parent.parent / "pycheck" / "isa" / "tables"

TRAITS = """
    SALU VALU SOP1 SOP2 SOPC SOPK SOPP VOP1 VOP2 VOPC VOP3 VOP3P VOPD3 VINTRP VINTERP SDWA DPP TRANS
    MUBUF MTBUF SMRD MIMG VIMAGE VSAMPLE EXP FLAT FlatGlobal FlatScratch DS GWS LDSDIR Spill
    VM_CNT EXP_CNT LGKM_CNT TENSOR_CNT ASYNC_CNT Gather4 ScalarStore VOP3_OPSEL IsPacked D16Buf
    FPClamp IntClamp ClampLo ClampHi FPAtomic IsAtomicRet IsAtomicNoRet TiedSourceNotRead IsTrue16
    IsMAI IsDOT IsWMMA IsSWMMAC IsVCMPX IsDPMACCInstruction is_dgemm is_gfx940_xdl is_wmma_xdl
    is_buffer HasFP8DstByteSel HasFP4DstByteSel CanBeVOPDX CanBeVOPD3X
    mayLoad mayStore hasSideEffects mayRaiseFPException isCommutable isCompare isConvergent isMeta
    isBranch isIndirectBranch isTerminator isBarrier isReturn isCall isTrap isPreISelOpcode
""".split()  # noqa: SIM905
IMPLICIT_NAMES = {"FLAT_SCR": "flat_scratch"}
MEMORY_TRAITS = ("MUBUF", "MTBUF", "SMRD", "FLAT", "DS")
# Lower-case words name an encoding, except in pseudos that do something else than their stem.
ENCODING = re.compile(r"_(?!indirect|lds_direct|direct)[a-z].*")


def is_in_mir(record) -> bool:
    """Image and dual-issue instructions have no pseudos: MIR names their encodings."""
    pseudo = record.get("isPseudo") or record.get("isCodeGenOnly")
    return bool(pseudo) or record["!name"].startswith(("IMAGE_", "V_DUAL_"))


def base_of(record) -> str:
    name = record["!name"]
    if name.startswith("V_DUAL_"):
        return "V_DUAL"
    if name.startswith("IMAGE_") and "AsmString" in record:
        return re.match(r"\w+", record["AsmString"])[0].upper()
    if "Mnemonic" in record and any(record.get(trait) for trait in MEMORY_TRAITS):
        return re.sub(r"_(t16|gfx9)$", "", record["Mnemonic"]).upper()
    return ENCODING.sub("", name)


def operands_of(record):
    for is_def, key in ((True, "OutOperandList"), (False, "InOperandList")):
        for kind, name in record.get(key, ()):
            yield is_def, kind, name


def traits_of(record) -> str:
    traits = [trait for trait in TRAITS if record.get(trait) == 1]
    derived = {
        "variadic": any(kind == "variable_ops" for _, kind, _ in operands_of(record)),
        "earlyClobber": "@earlyclobber" in record.get("Constraints", ""),
        "VOPD": record["!name"].startswith("V_DUAL_"),
        "Sampler": any(name in ("ssamp", "samp") for *_, name in operands_of(record)),
    }
    traits += [trait for trait, holds in derived.items() if holds]
    defs, uses = (
        " ".join(IMPLICIT_NAMES.get(name, name.lower()) for name in record.get(key, ()))
        for key in ("Defs", "Uses")
    )
    return "\t".join([" ".join(traits), defs, uses, " ".join(record.get("SchedRW", ()))])


def register_facts(records, kind) -> tuple[str, int, str]:
    """The register class that an operand type takes, with its width and register files."""
    operand = records.get(kind, {})
    register_class = records.get(operand.get("RegClass"), operand)
    if "RegisterClassLike" not in register_class.get("!superclasses", ()):
        return kind, -1 if re.fullmatch(r"unknown|p?type\d|ptr_rc", kind) else 0, ""
    files = "".join(file for file in "SVA" if register_class.get(f"Has{file}GPR")).lower()
    width = re.search(r"_(\d+)", register_class["!name"])
    bits = register_class.get("Size") or (int(width[1]) if width else 0)
    return register_class["!name"], bits if bits > 1 else -1, files


def roles_of(records, record) -> str:
    outputs = {name for is_def, _, name in operands_of(record) if is_def}
    ties = {}
    for pair in re.findall(r"\$(\w+)\s*=\s*\$(\w+)", record.get("Constraints", "")):
        output, source = pair if pair[0] in outputs else reversed(pair)
        ties[source] = output
    roles = []
    for is_def, kind, name in operands_of(record):
        if kind != "variable_ops":
            register_class, bits, files = register_facts(records, kind)
            constant = records.get(kind, {}).get("OperandType", "").removeprefix("OPERAND_")
            kind = register_class if kind.startswith("anonymous") else kind
            kind = "Modifiers" if kind.startswith("anonymous") else kind
            fields = (name, kind, int(is_def), bits, ties.get(name, ""), files, constant)
            roles.append(":".join(map(str, fields)))
    return " ".join(roles)


def write_opcodes(records):
    traits, roles, rows = {}, {}, []
    for name in sorted(records["!instanceof"]["Instruction"]):
        if is_in_mir(record := records[name]):
            traits_row = traits.setdefault(traits_of(record), len(traits))
            roles_row = roles.setdefault(roles_of(records, record), len(roles))
            rows.append(f"{name} {base_of(record)} {traits_row} {roles_row}")
    for table, lines in (("opcodes", rows), ("traits", traits), ("roles", roles)):
        (TABLES / f"{table}.txt").write_text("".join(f"{line}\n" for line in lines))


def write_processors(records):
    def names(features):
        return [records[feature]["Name"] for feature in features if "Name" in records[feature]]

    def table(kind, field):
        return {
            record["Name"]: " ".join(sorted(names(record.get(field, ()))))
            for record in map(records.get, records["!instanceof"][kind])
            if "Name" in record
        }

    tables = {
        "processors": table("Processor", "Features"),
        "features": table("SubtargetFeature", "Implies"),
    }
    (TABLES / "processors.json").write_text(json.dumps(tables, indent=1, sort_keys=True) + "\n")


if __name__ == "__main__":
    loaded = load_records(Path(sys.argv[1]))
    write_opcodes(loaded)
    write_processors(loaded)
