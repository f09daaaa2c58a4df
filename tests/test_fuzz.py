"""The fuzzers' properties, tried briefly."""

import pytest

from fuzz.properties import PROPERTIES, fuzz


@pytest.mark.parametrize("name", PROPERTIES)
def test_damaged_input_gives_a_result_or_a_message(name):
    fuzz(name, max_examples=100, derandomize=True)
