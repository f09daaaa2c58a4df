import pytest

from pycheck.isa.targets import parse_target
from pycheck.program.assembly import read_assembly


@pytest.fixture(scope="session")
def functions():
    def read(text, mcpu="gfx942"):
        return read_assembly(text, "k.s", mcpu and parse_target(mcpu)).functions

    return read


@pytest.fixture(scope="session")
def function(functions):
    def read(text, mcpu="gfx942"):
        (only,) = functions(text, mcpu)
        return only

    return read
