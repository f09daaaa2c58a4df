"""Loads the records that the tables in `pycheck/isa/tables` are generated from.

Make the input in `llvm/lib/Target/AMDGPU` of LLVM 22.1.8; it takes 18 GB of memory:

    llvm-tblgen --dump-json -I . -I ../../../include AMDGPU.td -o amdgpu.json
"""

from pathlib import Path

import msgspec

CLASSES = ("Instruction", "MnemonicAlias", "InstAlias", "SubtargetFeature", "Processor")
CLASSES += ("DAGOperand", "Predicate", "AssemblerPredicate")


def load_records(dump: Path) -> dict:
    """Records by name, less their unset fields. `!instanceof` lists the records of each class."""
    raw = msgspec.json.decode(dump.read_bytes(), type=dict[str, msgspec.Raw])
    instances = msgspec.json.decode(raw["!instanceof"])
    records = {"!instanceof": instances}
    for name in {name for kind in CLASSES for name in instances.get(kind, ())}:
        fields = msgspec.json.decode(raw[name])
        records[name] = {key: _plain(value) for key, value in fields.items() if _is_set(value)}
    return records


def _is_set(value) -> bool:
    if isinstance(value, list) and value:
        first = value[0]
        return isinstance(first, str) or (isinstance(first, dict) and first["kind"] != "varbit")
    return bool(value)


def _plain(value):
    """A reference becomes the record's name, and an operand list its (type, name) pairs."""
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if not isinstance(value, dict):
        return value
    if value.get("kind") == "dag" and value["operator"]["def"] not in ("all_of", "any_of", "not"):
        return [(_plain(argument), name) for argument, name in value["args"]]
    return value.get("def") or value.get("printable")
