import pytest

from pycheck.checks.hazards import check_hazards
from pycheck.isa.targets import parse_target
from pycheck.program.assembly import read_assembly


@pytest.fixture(scope="session")
def assemble():
    """Reads a snippet whose lines are parted by ` | `. `gfx1100/64` asks for a wave of 64."""

    def read(mcpu, code):
        processor, _, wave_size = mcpu.partition("/")
        target = parse_target(processor, wave_size and f"+wavefrontsize{wave_size}")
        [function] = read_assembly(code.replace(" | ", "\n") + "\n", "test.s", target).functions
        return function

    return read


@pytest.fixture(scope="session")
def findings(assemble):
    def check(mcpu, code):
        function = assemble(mcpu, code)
        assert not function.doubts
        return check_hazards(function).findings

    return check
