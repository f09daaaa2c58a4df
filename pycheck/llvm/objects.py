"""Code objects, decoded by a build's `llvm-objdump` into a listing that the reader takes."""

import re
from pathlib import Path

from pycheck.base.errors import InputError
from pycheck.isa.targets import Target
from pycheck.llvm.builds import Build
from pycheck.llvm.process import run_tool

ELF_MAGIC = b"\x7fELF"
HEADER_BYTES = 64

_AMDGPU_MACHINE = (224).to_bytes(2, "little")
_TIME_LIMIT_SECONDS = 600
_DESCRIPTOR_BYTES = 64
_DESCRIPTOR_SYMBOL = re.compile(r"^([0-9a-f]{16}) .{6}O (\S+)\s+0+40 (?:\.\w+ )?(.+)\.kd$", re.M)
_DESCRIPTOR = re.compile(r"^\.amdhsa_kernel (.+)\n(?:\t.*\n)*\.end_amdhsa_kernel\n", re.MULTILINE)
_SYMBOL_START = re.compile(r"^(?=[0-9a-f]{16} <(.+)>:$)", re.MULTILINE)
_WHOLE_EXEC = re.compile(r"_b64 exec,|exec_b64 ")


def check_header(header: bytes, path: Path) -> None:
    """Refuses an ELF file for another machine before any build is needed."""
    if len(header) < HEADER_BYTES:
        raise InputError("is an ELF file that is cut off", path)
    if header[18:20] != _AMDGPU_MACHINE:
        problem = "is an ELF file for another machine than AMDGPU"
        raise InputError(f"{problem}; `llvm-objdump --offloading` extracts code objects", path)


def disassemble(path: Path, target: Target | None, build: Build) -> str:
    """The code with its symbols and relocations, then the target and the kernel descriptors."""
    target_id = _target_id(path, build)
    listing = _code(path, build)
    descriptors = _descriptors(path, build, listing)
    if re.match(r"gfx1(?!25)\d", target_id):
        listing = _in_own_wave_sizes(path, build, listing, descriptors, target)
    return f'{listing}\n.amdgcn_target "{target_id}"\n{"".join(descriptors.values())}'


def _run(tool: str, path: Path, build: Build, *flags: str) -> str:
    done = run_tool([build.tool(tool), *flags, path.absolute()], timeout=_TIME_LIMIT_SECONDS)
    if done.status:
        said = done.stderr.strip().partition("\n")[0].rpartition("': ")[2] or "it crashed"
        raise InputError(f"{tool} of LLVM {build.version} cannot read it: {said}", path)
    return done.stdout


def _target_id(path: Path, build: Build) -> str:
    header = _run("llvm-readelf", path, build, "--file-header")
    flags = re.search(r"Flags:.*, (gfx[\w-]+)(.*)", header)
    if not flags:
        problem = f"its header names no processor that LLVM {build.version} knows"
        raise InputError(f"{problem}; give a newer build with --llvm", path)
    return ":".join([flags[1], *re.findall(r"(?:xnack|sramecc)[+-]", flags[2])])


def _code(path: Path, build: Build, *flags: str) -> str:
    return _run("llvm-objdump", path, build, "-d", "-r", "-t", "-T", "--disassemble-zeroes", *flags)


def _descriptors(path: Path, build: Build, listing: str) -> dict[str, str]:
    """The text of each kernel's descriptor."""
    symbols = _DESCRIPTOR_SYMBOL.findall(listing.partition("\nDisassembly of section")[0])
    if not symbols:
        return {}

    def decode(*flags: str) -> dict[str, str]:
        data = _run("llvm-objdump", path, build, "--disassemble-all", *flags)
        return {found[1]: found[0] for found in _DESCRIPTOR.finditer(data)}

    descriptors = decode(*sorted({f"--section={section}" for _, section, _ in symbols}))
    for address, section, name in symbols:
        if name not in descriptors:  # constants that follow it with no symbol are taken for its own
            end = int(address, 16) + _DESCRIPTOR_BYTES
            bounds = f"--start-address=0x{address}", f"--stop-address={end}"
            descriptors |= decode(f"--section={section}", *bounds)
        if name not in descriptors:
            problem = f"LLVM {build.version} cannot decode the descriptor of {name}"
            raise InputError(f"{problem}; give the build that made it with --llvm", path)
    return descriptors


def _in_own_wave_sizes(
    path: Path, build: Build, listing: str, descriptors: dict[str, str], target: Target | None
) -> str:
    """The encoding does not say how wide a lane mask is, and `llvm-objdump` assumes 32 bits.

    A kernel's descriptor does. Other code goes by its use of EXEC, then the file's kernels.
    """
    kernels = {name: "wavefront_size32 0" in text for name, text in descriptors.items()}
    is_wide = all(kernels.values()) if kernels else target is not None and target.wave_size == 64
    if not (is_wide or any(kernels.values()) or _WHOLE_EXEC.search(listing)):
        return listing
    wide = _code(path, build, "--mattr=-wavefrontsize32,+wavefrontsize64")
    if is_wide or not kernels:
        return wide
    functions = set(re.findall(r"^[0-9a-f]{16} .{6}F .* (\S+)$", listing, re.MULTILINE))
    (head, *narrow_parts), (_, *wide_parts) = map(_SYMBOL_START.split, (listing, wide))
    chosen = [head]
    for name, narrow, other in zip(
        narrow_parts[::2], narrow_parts[1::2], wide_parts[1::2], strict=True
    ):
        if name in functions:
            is_wide = kernels.get(name, _WHOLE_EXEC.search(narrow) is not None)
        chosen.append(other if is_wide else narrow)
    return "".join(chosen)
