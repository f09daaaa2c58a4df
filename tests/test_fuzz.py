"""The fuzzers' properties, tried briefly on damaged seeds."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fuzz.properties import PROPERTIES, seeds

PIECES = st.sampled_from([*'\n,:;()[]{}|-$%@."0 ', "99999999999999999999", "::", "/*", "v", ""])


@pytest.mark.parametrize("name", PROPERTIES)
def test_damaged_input_gives_a_result_or_a_message(name):
    texts = [path.read_text()[:1500] for path in seeds(name)]

    @settings(derandomize=True, deadline=None, max_examples=100)
    @given(st.sampled_from(texts), st.integers(0, 1500), st.integers(0, 4), PIECES)
    def survives(text, place, length, piece):
        place %= len(text)
        PROPERTIES[name](text[:place] + piece + text[place + length :])

    survives()
