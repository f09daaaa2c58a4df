"""Writes the tables of assembly syntax in `pycheck/isa/tables` from LLVM's records.

    python scripts/generate_syntax_tables.py amdgpu.json

`tablegen_records.py` says how to make the input, and `pycheck/isa/syntax.py` what the tables mean.
"""

import json
import re
import sys
from collections import defaultdict
from itertools import takewhile
from pathlib import Path

from generate_isa_tables import TABLES, is_in_mir
from tablegen_records import load_records

# The operands as written tell the wave size and whether halves are named.
TOLD_BY_OPERANDS = {"isWave32", "isWave64", "UseRealTrue16Insts", "UseFakeTrue16Insts"}
# The compiler emits exports for processors that have none, if the source asks for them.
NOT_ASKED_OF_EXPORTS = {"HasExportInsts", "isNotGFX90APlus"}
BEFORE_GFX9 = {"isGFX6", "isGFX6GFX7", "isGFX7Only", "isGFX8Only", "HasUnpackedD16VMem", "HasSDWA8"}
POSITIONAL_WORDS = {"vcc": "vcc", "vcc_lo": "vcc", "off": "off", "m0": "m0"}
SPACED_MODIFIERS = {"dpp8", "dpp_ctrl", "dst_sel", "dst_unused", "src0_sel", "src1_sel"}
MNEMONIC = re.compile(r"(?:^|:: )(\w+)(?:\{\w+\})?")
ENCODING_SUFFIX = re.compile(r"(_e32|_e64|_dpp|_sdwa)+$")


def condition_of(records, record) -> list:
    """The features that it needs, as a sorted list of nested [operator, operand, ...]."""
    names = set(record.get("Predicates", ())) - TOLD_BY_OPERANDS
    names -= NOT_ASKED_OF_EXPORTS if record.get("EXP") else set()
    dags = {records[name].get("AssemblerCondDag") for name in names}
    return [parse_condition(records, dag) for dag in sorted(filter(None, dags))]


def parse_condition(records, dag: str) -> list:
    stack = [[]]
    for word in re.findall(r"\w+|[()]", dag):
        if word == "(":
            stack.append([])
        elif word == ")":
            finished = stack.pop()
            stack[-1].append(finished)
        else:
            stack[-1].append(records[word]["Name"] if stack[-1] else word)
    return stack[0][0]


def layout_of(record) -> str:
    """Operands in order | modifiers that may follow | words that must."""
    text = MNEMONIC.sub(",", record["AsmString"]).replace("$attr$attrchan", "$attr")
    operands, modifiers, words = [], [], []
    for before, dollar, name in re.findall(r"([, \[]?)(\$?)\{?(\w+)", text):
        if not dollar:
            (operands if name in POSITIONAL_WORDS else words).append(
                POSITIONAL_WORDS.get(name, name)
            )
        elif before and name not in SPACED_MODIFIERS and not is_modifier(record, name):
            operands.append(name.removesuffix("_modifiers"))
        else:
            # The scaled MFMAs print op_sel and op_sel_hi from their source modifiers.
            modifiers.append(
                {"src0_modifiers": "op_sel", "src1_modifiers": "op_sel_hi"}.get(name, name)
            )
    return "|".join(" ".join(part) for part in (with_vcc(record, operands), modifiers, words))


def with_vcc(record, operands: list[str]) -> list[str]:
    """The short encodings write out the VCC that they imply, but not all asm strings show it."""
    if "vcc" in operands or "sdst" in operands or not (record.get("VOPC") or record.get("VOP2")):
        return operands
    writes, reads = (["vcc"] * ("VCC" in record.get(key, ())) for key in ("Defs", "Uses"))
    outputs = operands[:1] if record.get("VOP2") else []
    return [*outputs, *writes, *operands[len(outputs) :], *reads]


def is_modifier(record, name: str) -> bool:
    is_optional = name == "simm16" and record["!name"].startswith("S_ENDPGM")
    return is_optional or name in ("format", "cpol") or (name == "offset" and "SMRD" not in record)


def shared_words(first: str, second: str) -> int:
    pairs = zip(first.split("_"), second.split("_"), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))


class Pseudos:
    """Finds the opcode that MIR uses for an encoding."""

    def __init__(self, records, instructions):
        self.records = records
        self.by_key = defaultdict(list)
        for record in instructions:
            if is_in_mir(record) and not record["!name"].endswith("_exact"):
                self.by_key[record.get("PseudoInstr")].append(record["!name"])

    def of(self, record) -> str | None:
        name = record["!name"]
        if is_in_mir(record):
            return name
        if "PseudoInstr" not in record:
            return self._of_sibling(name)
        candidates = sorted(self.by_key[record["PseudoInstr"]], key=len)
        return max(candidates, key=lambda pseudo: shared_words(pseudo, name), default=None)

    def _of_sibling(self, name: str) -> str | None:
        """MIR has no DPP8, so it reads as the DPP16 opcode. Aliases have a suffix more."""
        sibling = re.sub(r"_format$|_w(32|64)(?=_gfx)", "", name).replace("_dpp8", "_dpp")
        if sibling != name and sibling in self.records:
            return self.of(self.records[sibling])
        return name.removesuffix("_vi") if name.endswith("_dpp_vi") else None


def is_written(record) -> bool:
    """An image atomic that does not return is marked as the compiler's, but is written too."""
    is_internal = record.get("isCodeGenOnly") and not record["!name"].startswith("IMAGE_ATOMIC")
    is_old = BEFORE_GFX9 & set(record.get("Predicates", ()))
    return "AsmString" in record and not (record.get("isPseudo") or is_internal or is_old)


def write_syntax(records):
    instructions = [
        records[name]
        for name in sorted(records["!instanceof"]["Instruction"])
        if "InstSI" in records[name]["!superclasses"]
    ]
    pseudos = Pseudos(records, instructions)
    layouts, conditions, rows = {}, {}, defaultdict(dict)

    def condition_row(record):
        return conditions.setdefault(json.dumps(condition_of(records, record)), len(conditions))

    for record in instructions:
        if is_written(record) and (pseudo := pseudos.of(record)):
            mnemonics = MNEMONIC.findall(record["AsmString"].lower())
            mnemonic = "::".join(ENCODING_SUFFIX.sub("", word) for word in mnemonics)
            layout = layouts.setdefault(layout_of(record), len(layouts))
            rows[mnemonic][f"{pseudo}:{layout}:{condition_row(record)}:{record['Size']}"] = None
            # gfx942 renamed the MFMAs, and takes their old names too.
            if "_MFMA_" in pseudo and (old := records[pseudo]["Mnemonic"]) != mnemonic:
                rows[old][f"{mnemonic}:{condition_row(record)}"] = None
    for alias in map(records.get, sorted(records["!instanceof"]["MnemonicAlias"])):
        old, new = (ENCODING_SUFFIX.sub("", alias[key]) for key in ("FromMnemonic", "ToMnemonic"))
        new = new.lower()
        if old != new and new in rows and not re.search(r"_(t16|fake16|gfx\d+)|[A-Z]", old):
            rows[old][f"{new}:{condition_row(alias)}"] = None
    forms = (" ".join([mnemonic, *row]) for mnemonic, row in sorted(rows.items()))
    for table, lines in (("forms", forms), ("layouts", layouts), ("conditions", conditions)):
        (TABLES / f"{table}.txt").write_text("".join(f"{line}\n" for line in lines))


if __name__ == "__main__":
    write_syntax(load_records(Path(sys.argv[1])))
