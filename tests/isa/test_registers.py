from functools import reduce
from itertools import combinations
from operator import or_

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pycheck.isa.registers import FIRST_VGPR, NAMED, describe, numbered, registers_in


def test_halves_overlap_their_dword_and_not_each_other():
    low, high = numbered("v", 3, half="l"), numbered("v", 3, half="h")
    assert not low.units & high.units
    assert low.units | high.units == numbered("v", 3).units
    assert high.units & numbered("v", 2, 2).units
    assert not high.units & numbered("v", 4, 2).units


def test_named_registers_overlap_only_their_own_halves():
    for one, other in combinations(NAMED.values(), 2):
        related = other.name in (f"{one.name}_lo", f"{one.name}_hi")
        assert bool(one.units & other.units) == related, (one, other)
    assert all(register.dwords.stop <= FIRST_VGPR for register in NAMED.values())


@pytest.mark.parametrize("name", [("s", 106), ("s", 104, 4), ("v", 1024), ("a", 256), ("v", -1)])
def test_a_register_past_its_file_is_refused(name):
    with pytest.raises(ValueError, match="there is no register"):
        numbered(*name)


def test_units_are_described_by_the_fewest_names():
    units = numbered("v", 0, 4).units ^ numbered("v", 0, half="l").units | NAMED["vcc"].units
    assert describe(units) == "vcc, v0.h, v[1:3]"


REGISTERS = st.sampled_from(list(NAMED.values())) | st.builds(
    numbered, st.sampled_from("sva"), st.integers(0, 90), st.integers(1, 16)
)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(REGISTERS, min_size=1))
def test_naming_units_loses_none(registers):
    units = reduce(or_, (register.units for register in registers))
    assert sum(register.units for register in registers_in(units)) == units
