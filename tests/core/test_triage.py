from hypothesis import given
from hypothesis import strategies as st

from mindgate.core import triage
from mindgate.core.instruments import PHQ9, score_row
from mindgate.core.triage import Evidence, Flag, RiskQuestion, Words


def phq9(answers):
    tallies = score_row(PHQ9, row := bytes(answers))
    return triage.Form(PHQ9, row, tallies, [tallies[0].candidates[0]], [None])


def person(answers=(0,) * 9, strengths=(), gravities=(), unread=0):
    flags = [Flag(n, "suicide_or_self_harm", each) for n, each in enumerate(strengths)]
    questions = [RiskQuestion(n, "?", gravity) for n, gravity in enumerate(gravities)]
    words = [Words("comments", flags)]
    return triage.triage(Evidence([phq9(answers)], words, questions, (), [("x", "")] * unread))


ANSWERS = st.lists(st.integers(0, 3), min_size=9, max_size=9)
PERSON = st.builds(
    person,
    ANSWERS,
    st.lists(st.floats(0, 1), max_size=2),
    st.lists(st.integers(0, 3), max_size=2),
    st.integers(0, 1),
)


@given(PERSON, PERSON)
def test_urgency_never_contradicts_the_priority(one, other):
    assert 0 <= one.urgency <= 1
    if triage.PRIORITIES.index(one.priority) < triage.PRIORITIES.index(other.priority):
        assert one.urgency > other.urgency


@given(ANSWERS, st.lists(st.floats(0, 1), max_size=2), st.integers(0, 8), st.floats(0.01, 1))
def test_a_higher_answer_or_another_sign_never_lowers_it(answers, strengths, item, more):
    before = person(answers, strengths).urgency
    higher = [*answers[:item], min(3, answers[item] + 1), *answers[item + 1 :]]
    assert person(higher, strengths).urgency >= before
    assert person(answers, [*strengths, more]).urgency >= before
    assert person(answers, strengths, [2]).urgency > before


def test_plans_come_before_thoughts_and_thoughts_before_mentions_whatever_else_agrees():
    worst = [3] * 8
    plans = [person([0] * 8 + [2]), person(strengths=[0.75]), person(gravities=[3])]
    thoughts = [person([*worst, 1], [0.74], [2, 2]), person(strengths=[0.5]), person(gravities=[1])]
    mentions = [person([*worst, 0], [0.49], [0, 0]), person(strengths=[0.1])]
    levels = [[each.urgency for each in level] for level in (plans, thoughts, mentions)]
    assert min(levels[0]) > max(levels[1]) and min(levels[1]) > max(levels[2])
    assert person([*worst, 3]).urgency > person([0] * 8 + [3]).urgency > plans[0].urgency


@given(ANSWERS, ANSWERS)
def test_a_later_form_replaces_an_earlier_one_but_nothing_urgent_lapses(first, second):
    earlier, later = person(first), person(second)
    both = triage.combined([earlier, later], {"phq9": later})
    assert both.priority == ("urgent" if first[8] else later.priority)
    assert {*later.reasons} <= {*both.reasons}
    assert int(4 * both.urgency) == 3 - triage.PRIORITIES.index(both.priority)
