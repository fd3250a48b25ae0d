"""The rule that picks a version, apart from any Triton."""

import asyncio
from types import SimpleNamespace

from hypothesis import given
from hypothesis import strategies as st

from mindgate.core.errors import UnfitVersion
from mindgate.models.text import TEXT
from mindgate.triton import selection
from mindgate.triton.vetting import TooSlow


class Scripted(selection.VersionSelector):
    """`states` says whether each version is fit, slow or unfit, and is its stamp too."""

    def __init__(self, states):
        super().__init__(TEXT, first_wait=60, longest_wait=200)
        self.states, self.tried = states, []

    def choose(self):
        version = asyncio.run(self._choose(self.states))
        return version and version.number

    def _stamp(self, number):
        return self.states[number]

    async def _try(self, number, allow_slow):
        self.tried.append(number)
        state = self.states[number]
        if state == "unfit" or (state == "slow" and not allow_slow):
            raise (TooSlow if state == "slow" else UnfitVersion)(state)
        return SimpleNamespace(number=number, slowness=state == "slow")


@given(st.dictionaries(st.integers(1, 9), st.sampled_from(["fit", "slow", "unfit"])))
def test_the_newest_fit_version_serves_or_else_the_newest_slow_one(states):
    fit, slow = ([n for n in states if states[n] == state] for state in ("fit", "slow"))
    expected, selector = max(fit or slow, default=None), Scripted(states)
    for _ in range(2):
        assert selector.choose() == expected
        assert selector.refused == {number for number in states if number > (expected or 0)}


def test_an_unfit_version_is_tried_after_ever_longer_waits_or_as_soon_as_it_changes(monkeypatch):
    selector, times = Scripted({1: "fit", 2: "unfit"}), []
    for now in range(0, 700, 10):
        monkeypatch.setattr(selection, "monotonic", lambda now=now: now)
        selector.tried.clear()
        assert selector.choose() == 1
        times += [now] * selector.tried.count(2)
    assert times == [0, 60, 180, 380, 580]
    selector.states[2] = "fit"
    assert (selector.choose(), selector.refused) == (2, set())
