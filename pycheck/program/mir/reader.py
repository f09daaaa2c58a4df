"""Joins a MIR file's documents, IR attributes, frames and bodies into a program."""

import re
from collections.abc import Mapping
from typing import Any

from pycheck.base.errors import InputError, PycheckError
from pycheck.isa.registers import Register
from pycheck.isa.targets import Target, parse_target, processor_of_triple
from pycheck.program.mir.body import BodyReader
from pycheck.program.mir.documents import Document, name_of, read_fields, split_documents
from pycheck.program.mir.module import Metadata, Signature, read_signatures, read_triple
from pycheck.program.mir.registers import physical_register, virtual_registers
from pycheck.program.mir.syntax import MalformedError
from pycheck.program.model import Frame, FrameObject, Function, Program

_ENTRY_CONVENTIONS = {"spir_kernel"} | {
    f"amdgpu_{stage}" for stage in ("kernel", "vs", "gs", "ps", "cs", "es", "hs", "ls")
}
_SYNC_SCOPE = re.compile(r'^[^;#\n]*?syncscope\("([^"]+)"\)', re.MULTILINE)


def read_mir(text: str, file: str, target: Target | None, like: Program | None = None) -> Program:
    """Reads every function. As in `llc`, a function's own `target-cpu` overrides `target`.

    A virtual register gets the units that it has in the function of the same name in `like`.
    """
    documents = list(split_documents(text))
    module = documents.pop(0).content if documents and documents[0].is_module else ""
    reader = _FunctionReader(file, target, module, like)
    scopes = tuple(dict.fromkeys(_SYNC_SCOPE.findall(text))) if "syncscope(" in text else ()
    functions: dict[str, Function] = {}
    for document in documents:
        function = reader.read(document)
        function.sync_scopes = scopes
        if functions.setdefault(function.name, function) is not function:
            raise InputError(f"function {function.name} is defined twice", file, document.line)
    return Program(file, list(functions.values()))


class _FunctionReader:
    def __init__(self, file: str, target: Target | None, module: str, like: Program | None) -> None:
        self.file, self.target = file, target
        self.processor = target.processor if target else processor_of_triple(read_triple(module))
        self.signatures = read_signatures(module)
        self.metadata = Metadata([module])
        self.twins = {twin.name: twin.virtual_registers for twin in like.functions} if like else {}

    def read(self, document: Document) -> Function:
        fields, body, body_line = read_fields(document, self.file)
        name = name_of(document, self.file)
        signature = self.signatures.get(name, Signature())
        try:
            target = self._target(signature.attributes)
            listed, twin = fields.get("registers") or (), self.twins.get(name, {})
            virtuals = virtual_registers(listed, body, target.wave_size, twin)
            metadata = Metadata(fields.get("machineMetadataNodes") or (), self.metadata)
            frame, is_entry = _frame(fields), _is_entry(fields, signature)
        except (MalformedError, PycheckError) as error:
            raise InputError(f"in {name}: {error}", self.file, document.line) from error
        except (KeyError, TypeError, ValueError, AttributeError, OverflowError) as error:
            problem = f"the registers, frame or function information of {name} are malformed"
            raise InputError(f"{problem} ({error})", self.file, document.line) from error
        reader = BodyReader(self.file, target, virtuals, metadata)
        return Function(
            name=name,
            form="mir",
            target=target,
            blocks=reader.read(body, body_line),
            line=document.line,
            text=document.text,
            is_entry=is_entry,
            calling_convention=signature.calling_convention,
            attributes=signature.attributes,
            properties=fields,
            frame=frame,
            virtual_registers=virtuals,
            doubts=reader.doubts,
        )

    def _target(self, attributes: Mapping[str, str]) -> Target:
        processor = attributes.get("target-cpu") or self.processor
        if not processor:
            raise PycheckError("the file names no processor: give --mcpu")
        own = attributes.get("target-features", "")
        if not self.target:
            return parse_target(processor, own)
        return parse_target(processor, f"{own},{self.target.mattr}", self.target.triple)


def _is_entry(fields: Mapping[str, Any], signature: Signature) -> bool:
    if information := fields.get("machineFunctionInfo"):
        return bool(information.get("isEntryFunction"))
    return signature.calling_convention in _ENTRY_CONVENTIONS


def _frame(fields: Mapping[str, Any]) -> Frame:
    objects = [_object(entry, int(entry["id"])) for entry in fields.get("stack") or ()]
    objects += [_object(entry, -1 - int(entry["id"])) for entry in fields.get("fixedStack") or ()]
    layout = fields.get("frameInfo") or {}
    information = fields.get("machineFunctionInfo") or {}

    def register(key: str) -> Register | None:
        name = str(information.get(key) or "noreg").removeprefix("$")
        return None if name == "noreg" else physical_register(name)

    return Frame(
        objects={item.index: item for item in objects},
        stack_size=int(layout.get("stackSize", 0)),
        max_alignment=int(layout.get("maxAlignment") or 1),
        stack_pointer=register("stackPtrOffsetReg"),
        frame_pointer=register("frameOffsetReg"),
        scratch_descriptor=register("scratchRSrcReg"),
    )


def _object(entry: Mapping[str, Any], index: int) -> FrameObject:
    return FrameObject(
        index=index,
        name=str(entry.get("name") or ""),
        type=str(entry.get("type", "default")),
        offset=int(entry.get("offset", 0)),
        size=int(entry.get("size", 0)),
        alignment=int(entry.get("alignment") or 1),
        stack_id=str(entry.get("stack-id", "default")),
        properties=entry,
    )
