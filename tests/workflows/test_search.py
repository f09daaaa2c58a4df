from hypothesis import given, settings
from hypothesis import strategies as st

from pycheck.workflows.bisect.search import Behaviour, chain, find_boundary

quick = settings(derandomize=True, max_examples=200, deadline=None)


def ancestry(parents, name):
    found = {name}
    for one in reversed(list(parents)):
        if one in found:
            found.update(parents[one])
    return found


def search(parents, culprit, broken=(), **options):
    """The boundary, and the commits probed on the way."""
    probed = []

    def probe(name):
        probed.append(name)
        if name in broken:
            return Behaviour.UNKNOWN
        return Behaviour.NEW if culprit in ancestry(parents, name) else Behaviour.OLD

    return find_boundary(parents, "0", probe, **options), probed


def row(length):
    return chain([str(number) for number in range(length + 1)])


@st.composite
def histories(draw):
    """Any graph with merges in which every commit leads to the last."""
    parents, tips = {}, set()
    for number in range(1, draw(st.integers(1, 25))):
        earlier = st.integers(max(0, number - 4), number - 1).map(str)
        parents[str(number)] = draw(st.lists(earlier, min_size=1, max_size=2, unique=True))
        tips = tips - set(parents[str(number)]) | {str(number)}
    return parents | {"end": sorted(tips) or ["0"]}


@quick
@given(histories(), st.data())
def test_the_culprit_is_a_suspect_whatever_is_likely_hinted_or_broken(parents, data):
    commits = st.sampled_from(list(parents))
    culprit = data.draw(commits)
    broken = data.draw(st.sets(commits)) - {"end"}
    hints = data.draw(st.dictionaries(commits, st.sampled_from(Behaviour)))
    found, probed = search(
        parents, culprit, broken, likely=data.draw(st.sets(commits)), hints=hints
    )
    assert culprit in found.suspects
    assert set(found.suspects[:-1]) <= broken
    assert culprit in ancestry(parents, found.suspects[-1])
    assert culprit not in ancestry(parents, found.before)
    assert set(found.unconfirmed) <= broken
    assert len(probed) == len(set(probed))


@quick
@given(histories(), st.data())
def test_with_nothing_broken_one_commit_is_named_and_its_parents_were_probed(parents, data):
    commits = st.sampled_from(list(parents))
    culprit = data.draw(commits)
    found, probed = search(parents, culprit, likely=data.draw(st.sets(commits)))
    assert found.suspects == (culprit,)
    assert found.before in parents[culprit]
    assert set(parents[culprit]) <= {"0", *probed}


@settings(quick, max_examples=25)
@given(
    st.sets(st.integers(1, 60).map(str), min_size=1),
    st.sets(st.integers(1, 59).map(str), max_size=6),
)
def test_a_likely_commit_among_sixty_takes_at_most_eight_builds(likely, broken):
    for culprit in likely:
        _, probed = search(row(60), culprit, broken, likely=likely)
        assert len(set(probed) - broken) <= 8


def test_few_likely_commits_among_many_take_few_probes():
    found, probed = search(row(1000), "700", likely={"100", "400", "700", "900"})
    assert found.suspects == ("700",)
    assert len(probed) <= 4


def test_true_hints_save_probes():
    hints = {"600": Behaviour.OLD, "608": Behaviour.NEW}
    found, probed = search(row(1000), "603", hints=hints)
    assert found.suspects == ("603",)
    assert len(probed) == 3


def test_a_long_run_of_broken_commits_is_not_walked_through():
    broken = {str(number) for number in range(300, 700)}
    found, probed = search(row(1000), "900", broken)
    assert found.suspects == ("900",)
    assert len(probed) < 30


def test_all_broken_neighbours_are_listed():
    found, _ = search(row(20), "9", {"8", "9", "10"})
    assert (found.before, found.suspects) == ("7", ("8", "9", "10", "11"))


def test_a_parent_from_before_the_range_that_is_new_is_called_out():
    parents = {"side": ["fork"], "merge": ["0", "side"]}
    found = find_boundary(parents, "0", lambda _: Behaviour.NEW)
    assert (found.suspects, found.unconfirmed) == (("side",), ("fork",))
