import pytest

from pycheck.base.errors import PycheckError
from pycheck.isa.targets import parse_target, processor_names, processor_of_triple


@pytest.mark.parametrize(
    ("mcpu", "mattr", "facts"),
    [
        ("gfx942", "", (9, 64, None)),
        ("GFX942:sramecc+:xnack-", "", (9, 64, False)),
        ("gfx90a", "+xnack", (9, 64, True)),
        ("gfx1100", "", (11, 32, False)),
        ("gfx1100", "-wavefrontsize32,+wavefrontsize64", (11, 64, False)),
        ("gfx12-generic", "", (12, 32, False)),
    ],
)
def test_generation_wave_size_and_xnack(mcpu, mattr, facts):
    target = parse_target(mcpu, mattr)
    assert (target.generation, target.wave_size, target.xnack) == facts


def test_features_include_what_they_imply():
    assert parse_target("gfx950").has("gfx940-insts")
    assert not parse_target("gfx90a").has("gfx940-insts")


def test_a_real_processor_may_be_unsupported_and_an_invented_one_is_an_error():
    assert not parse_target("gfx803").is_supported
    assert parse_target("tonga").processor == "gfx802"
    with pytest.raises(PycheckError, match="did you mean 'gfx942'"):
        parse_target("gfx9422")
    with pytest.raises(PycheckError, match="not xnack or sramecc"):
        parse_target("gfx942:xnack")


def test_a_triple_can_name_the_processor():
    assert processor_of_triple("amdgpu12.50-amd-amdhsa") == "gfx1250"
    assert processor_of_triple("amdgpu9.4") == "gfx9-4-generic"
    assert processor_of_triple("amdgcn-amd-amdhsa") is None


@pytest.mark.parametrize("major", [19, 24])
def test_every_processor_of_the_builds_is_known(pinned, major):
    assert pinned(major).processors <= set(processor_names())
