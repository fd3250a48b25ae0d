"""Invented forms and interviews, the same on every run."""

import random
from collections.abc import Sequence
from pathlib import Path

from mindgate.client.results import Instrument
from mindgate.v1 import screening_pb2 as pb

# Model-written: a line for each topic of a school interview, with its clauses between bars.
_TOPICS = Path(__file__).with_name("topics.txt")
_FILLERS = ("嗯，", "就是", "然后", "其实", "还有就是", "怎么说呢，", "我觉得", *[""] * 9)


def forms(count: int = 2000) -> list[pb.ScoreDass21Request]:
    """Forms of every severity. One in five has gaps, and half have demographics."""
    rng = random.Random(0)
    return [_form(rng) for _ in range(count)]


def filled(instruments: Sequence[Instrument], count: int = 2000) -> list[pb.ScreenRequest]:
    """People who each answer all of these at random, one in five with gaps."""
    rng = random.Random(0)
    people = [pb.ScreenRequest() for _ in range(count)]
    for person in people:
        has_gaps = rng.random() < 0.2
        for each in instruments:
            items = (
                rng.sample(each.items, rng.randint(1, len(each.items))) if has_gaps else each.items
            )
            answers = {item.number: rng.choice(item.options).answer for item in items}
            person.forms.add(instrument=each.id, answers=answers)
    return people


def interviews(count: int = 512) -> list[pb.AssessTextRequest]:
    """Seven or eight answers each, about 315 tokens on average, with a long tail."""
    rng = random.Random(0)
    topics = [line.split("|") for line in _TOPICS.read_text("utf-8").splitlines()]
    return [_interview(rng, topics) for _ in range(count)]


def _form(rng: random.Random) -> pb.ScoreDass21Request:
    distress = rng.random()
    answered = rng.randint(10, 20) if rng.random() < 0.2 else 21
    items = rng.sample(range(1, 22), answered)
    form = pb.ScoreDass21Request(
        answers={item: sum(rng.random() < distress for _ in range(3)) for item in items}
    )
    if rng.random() < 0.5:
        form.respondent.age = rng.randint(14, 60)
        form.respondent.gender = rng.choice((pb.GENDER_FEMALE, pb.GENDER_MALE))
    return form


def _interview(rng: random.Random, topics: list[list[str]]) -> pb.AssessTextRequest:
    # People differ in how much they say, and one person's answers differ as much again.
    talkativeness = rng.lognormvariate(0.7, 0.6)
    answers = []
    for clauses in rng.sample(topics, rng.choice((7, 7, 8))):
        length = min(len(clauses), max(1, round(talkativeness * rng.lognormvariate(0, 0.7))))
        said = [rng.choice(_FILLERS) + clause for clause in rng.sample(clauses, length)]
        answers.append("".join(clause + rng.choice("，，。") for clause in said)[:-1] + "。")
    return pb.AssessTextRequest(answers=answers)
