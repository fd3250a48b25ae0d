"""Finds which question of a response is which item of a form. In doubt it notes a fault."""

from collections import Counter
from functools import cache
from typing import NamedTuple

from mindgate.core.instruments import INSTRUMENTS, PHQ9, Instrument, Item, Scale, is_held
from mindgate.core.matching.patterns import cued_items
from mindgate.transport.fhir import identify
from mindgate.transport.fhir.identify import UNSCORED, Place
from mindgate.transport.fhir.items import Question
from mindgate.transport.fhir.resources import Answer
from mindgate.transport.fhir.terms import COMMENTS, ROOT, Issue, canonical, error
from mindgate.v1 import screening_pb2 as pb

_AGE_CODE = "30525-0"  # LOINC's
_MOST_EXTRAS = 2  # that could pass for answers: more suggest a longer form, or a second one
_MOST_TOTALS = 50
_NOTHING_TO_ADD = ("没有", "无")  # as much an answer to an open question as a label


class Stated(NamedTuple):
    """A score that the response itself gives."""

    instrument: Instrument
    scale: Scale
    value: float
    path: str


class Placement:
    def __init__(self, titles: list[str], asked: list[Question]) -> None:
        self.request = pb.ScreenRequest()  # with the forms and the age
        self.faults: list[Issue] = []
        self.stated: list[Stated] = []

        titled = set[Instrument]().union(*map(identify.named, titles))
        self._instruments = _instruments(titled, asked)
        self._whole = [each for each in self._instruments if not is_held(each, self._instruments)]
        _forget_chance_wordings(self._instruments, asked)
        self._places: dict[Question, Place] = {}
        self._doubted: set[Question] = set()
        rest = [q for q in asked if q.answers and not (q.in_interview or self._recognise(q))]
        for instrument in self._instruments:
            self._follow_numbers(instrument, rest, asked)
        others = [q for q in rest if q not in self._places and not identify.is_difficulty(q.answer)]
        self.others = set(others)  # answered, and no part of any form
        choices = [q for q in others if q.link_id != COMMENTS and not self.is_prose(q.answer)]
        in_order = (self._places[each].instrument for each in asked if each in self._places)
        forms = {
            each: self._answers(each) for each in dict.fromkeys([*in_order, *self._instruments])
        }
        for instrument, answers in _shared(forms, titled, self._whole).items():
            self._fill_form(instrument, answers, choices, asked)

        if not titled and any(map(identify.names_a_relative, titles)):
            self._expect([])
        elif self._instruments or choices or not any(q.in_interview and q.answers for q in asked):
            self._expect([i for i in self._instruments if i in titled or not titled])

    def _expect(self, instruments: list[Instrument]) -> None:
        """Refuses the response unless it answers one of these."""
        where = f"{ROOT}.questionnaire"
        placed = {each.items[item].origin for each, item in self._places.values() if item}
        if not instruments:
            known = ", ".join(instrument.name for instrument in INSTRUMENTS.values())
            about = {"known": known, "example": canonical(PHQ9)}
            self.faults.insert(0, error("not-supported", "questionnaire", where, **about))
        elif not any(item.origin in placed for each in instruments for item in each.items.values()):
            names = ", ".join(instrument.name for instrument in instruments)
            self.faults.insert(0, error("required", "no_answers", where, instrument=names))

    def _candidates(self, question: Question) -> list[Instrument]:
        """The instruments that a question could belong to."""
        found = [each for each in self._instruments if each in question.section]
        found = found or self._whole
        return [
            each for each in found if identify.family(each) in question.link_id.lower()
        ] or found

    def _recognise(self, question: Question) -> bool:
        """Whether its code or its words say what it is."""
        candidates = self._candidates(question)
        coded, worded = identify.coded(question.codes), question.worded
        if coded and worded and not coded & worded:
            self.faults.append(error("value", "contradiction", question.path))
        places = coded or {place for place in worded if place.instrument in candidates}
        if places and all(place.item == UNSCORED for place in places):
            return True
        own = [p for p in places if p.item and p.instrument in candidates]
        own = own or [p for p in places if p.item and p.instrument in self._whole]
        if len({instrument.items[item].origin for instrument, item in own}) == 1:
            self._places[question] = max(
                own, key=lambda p: (len(p.instrument.items), p.instrument.id)
            )
            return True
        if coded or worded or (value := question.answer.number) is None:
            return False
        if question.link_id.lower() == "age" or _AGE_CODE in question.codes:
            self.request.respondent.age = int(value)
            return True
        words = f"{question.link_id} {question.text}"
        if identify.STANDARD_SCORE.search(words[:600]):
            return True
        by_code = [
            (i, s) for i in self._instruments if (s := identify.totalled(i, question.codes, ""))
        ]
        by_words = [(i, s) for i in candidates if (s := identify.totalled(i, [], words))]
        if len(totals := by_code or ([] if question.codes else by_words)) == 1:
            self.stated.append(Stated(*totals[0], value, question.path))
        return len(totals) == 1

    def _follow_numbers(
        self, instrument: Instrument, rest: list[Question], asked: list[Question]
    ) -> None:
        """Places questions by the number that ends their linkId, where one series accounts for the
        whole form and nothing else in the response speaks against it."""
        known = {q: p.item for q, p in self._places.items() if p.instrument is instrument}
        unknown = [q for q in rest if self._candidates(q) == [instrument] and not q.codes]
        numbers = {q: found for q in [*known, *unknown] if (found := identify.numbered(q.link_id))}
        votes = Counter(prefix for q, (prefix, _) in numbers.items() if not self.is_prose(q.answer))
        if not votes:
            return
        ((commonest, _),) = votes.most_common(1)
        series = {q: number for q, (prefix, number) in numbers.items() if prefix == commonest}
        if not known.keys() <= series.keys():
            return
        shifts = {series[question] - item: question for question, item in known.items()}
        if len(shifts) > 1 and not {*instrument.required} <= {*known.values()}:
            self.faults.append(error("value", "contradiction", shifts[max(shifts, key=abs)].path))
        if shifts.keys() - {0}:
            return
        # With its first item skipped, a form that counts from 0 looks like one that lacks its last.
        listed = {identify.numbered(question.link_id) for question in asked}
        if (
            not known
            and (commonest, 0) in listed
            and (commonest, instrument.required[-1]) not in listed
        ):
            return
        parts = [scale for scale in instrument.scales if scale.name in commonest]
        if not known and len(parts) == 1 and not {*series.values()} <= {*parts[0].items}:
            return  # numbered within one scale, as depression-1 is
        # An item whose words speak of a score, or a total in an item's place?
        stated = {each.path for each in self.stated}
        gaps = {(commonest, item): item for item in instrument.items.keys() - {*series.values()}}
        for question in asked:
            found = identify.numbered(question.link_id)
            if found and found in gaps and question.path in stated and not question.codes:
                self._places[question] = Place(instrument, gaps[found])  # for its alert
                self._doubt(instrument, question)
        # Translations of one form borrow a wording or two from another. More is that other form.
        foreign = [q for q in series if q not in known and q.worded]
        for question, number in series.items():
            if question in known:
                continue
            is_foreign = len(foreign) > _MOST_EXTRAS and question in foreign
            if number in instrument.items and not is_foreign:
                self._places[question] = Place(instrument, number)
            elif identify.is_difficulty(question.answer) or self.is_prose(question.answer):
                continue
            elif is_foreign or not number or identify.labelled(instrument, question.answer):
                self._doubt(instrument, question)
            elif (
                number == len(instrument.items) + len(instrument.unscored)
                and 1 in series.values()
                and _is_on_scale(question, instrument)  # and so no yes or no
            ):
                self._places[question] = Place(instrument, UNSCORED)

    def is_aside(self, question: Question) -> bool:
        """Whether it was taken for a total or for the question about difficulty."""
        is_total = any(each.path == question.path for each in self.stated[:_MOST_TOTALS])
        return is_total or (
            question not in self._places and identify.is_difficulty(question.answer)
        )

    def is_prose(self, answer: Answer) -> bool:
        is_weighed = answer.value_coding and answer.value_coding.weights
        if not answer.words or is_weighed or answer.number is not None:
            return False
        is_label = any(
            identify.labelled(i, answer, n) for i in self._instruments for n in _unlike(i)
        )
        return answer.words in _NOTHING_TO_ADD or not (is_label or identify.is_difficulty(answer))

    def _doubt(self, instrument: Instrument, question: Question) -> None:
        if question not in self._doubted:
            self._doubted.add(question)
            self.faults.append(error("value", "item", question.path, instrument=instrument.name))

    def _answers(self, instrument: Instrument) -> dict[int, int]:
        answers: dict[int, int] = {}
        for question, (owner, number) in self._places.items():
            if owner is not instrument or number == UNSCORED:
                continue
            item, given = instrument.items[number], question.answers.values()
            claims = set[float]().union(*(question.values(each, owner, number) for each in given))
            why = _flaw(item, claims, len(given) + (number in answers))
            if question.has_other_options(instrument, number):
                why = "options"
            if why:
                low, *_, high = item.options
                about = {"instrument": instrument.name, "item": number, "low": low, "high": high}
                self.faults.append(error("value", why, question.path, **about))
            if claims:  # Of several, the gravest, for the urgent findings of the refusal.
                earlier = [answers[number]] if number in answers else []
                answers[number] = item.gravest([*map(int, claims), *earlier])
            elif item.alerts:  # Its words may still say what is urgent.
                self.others.add(question)
        return answers

    def _fill_form(
        self,
        instrument: Instrument,
        answers: dict[int, int],
        choices: list[Question],
        asked: list[Question],
    ) -> None:
        if answers:
            self.request.forms.add(instrument=instrument.id, answers=answers)
        missing = {*instrument.required} - answers.keys()
        own = [q for q in choices if instrument in self._candidates(q)]
        own = [question for question in own if _could_be_item(question, instrument, missing)]
        rivals = [question for question in own if _is_on_scale(question, instrument)]
        if missing or len(rivals) > _MOST_EXTRAS:
            for question in (rivals or own)[:_MOST_EXTRAS]:
                self._doubt(instrument, question)
        if self._doubted:
            self._note_doubtful(instrument, missing, asked)

    def _note_doubtful(
        self, instrument: Instrument, missing: set[int], asked: list[Question]
    ) -> None:
        """A missing alert item may be the answer in its place, or else any that has none."""
        on_scale = [q for q in asked if q.answers and _is_on_scale(q, instrument)]
        for item in missing & instrument.alert_items.keys():
            possible = [question for question in on_scale if question not in self._places]
            if len(on_scale) == len(instrument.items):
                possible = [on_scale[item - 1], *(possible if self._places else ())]
            claims = (q.values(q.answer, instrument, item) for q in possible)
            if values := [int(value) for each in claims for value in each]:
                gravest = instrument.items[item].gravest(values)
                self.request.doubtful.add(instrument=instrument.id, answers={item: gravest})


def _instruments(titled: set[Instrument], asked: list[Question]) -> list[Instrument]:
    """Those that the response names, that it words in full, or whose last item it gives by its
    code. A short form must be named, since it looks like its long form with gaps."""
    sections = Counter(each for question in asked for each in question.section)
    found = titled | {each for each, count in sections.items() if count > _by_chance(each)}
    for question in asked:
        coded = identify.coded(question.codes)
        found |= {i for i, item in coded if item == len(i.items) and not i.long_forms}
    # DASS-42 holds all of DASS-21, so the longer form takes its questions first.
    long = {each for each in found if not each.long_forms}
    free = [q for q in asked if not any(place.instrument in long for place in q.worded)]
    worded = {place.instrument for question in free for place in question.worded}
    for each in sorted(worded, key=lambda each: (-len(each.items), each.id)):
        own = {q: p.item for q in free for p in q.worded if p.instrument is each}
        if not each.long_forms and {*each.required} <= {*own.values()}:
            found.add(each)
            free = [question for question in free if question not in own]
    return [instrument for instrument in INSTRUMENTS.values() if instrument in found]


def _by_chance(instrument: Instrument) -> int:
    """How many linkIds may have its name and mean something else. A lone phq4_tired is item 4,
    and sds1 to sds5 are as likely to be the Sheehan Disability Scale."""
    if instrument.long_forms:
        return 1
    return 0 if instrument.name[-1].isdigit() else min(len(instrument.required) // 2, 5)


def _forget_chance_wordings(found: list[Instrument], asked: list[Question]) -> None:
    """Many forms ask of "trouble sleeping", so a wording or two is no sign of another form."""
    counts = Counter(place.instrument for question in asked for place in question.worded)

    def is_telling(each: Instrument, item: int) -> bool:
        if each in found or item == UNSCORED:
            return True
        is_many = counts[each] > _MOST_EXTRAS and each.scales
        return not each.long_forms and bool(is_many or each.items[item].codes)

    for question in asked:
        question.worded = {place for place in question.worded if is_telling(*place)}


def _shared(
    forms: dict[Instrument, dict[int, int]], titled: set[Instrument], whole: list[Instrument]
) -> dict[Instrument, dict[int, int]]:
    """One answer counts for each form that has its item. A form that adds nothing to the titled
    ones is dropped, as are PHQ-2 within a PHQ-9 and the two items of GAD-7 within a PHQ-4."""

    def said(each: Instrument) -> set[tuple[tuple[str, int], int]]:
        return {(each.items[item].origin, answer) for item, answer in forms[each].items()}

    known = dict(sorted(pair for each in forms for pair in said(each)))
    for each, answers in forms.items():
        answers |= {
            n: known[i.origin]
            for n, i in each.items.items()
            if n not in answers and i.origin in known
        }
    kept = titled.intersection(whole) or titled or {*whole}
    covered = set().union(*map(said, kept))
    return {
        each: answers
        for each, answers in forms.items()
        if each in kept or not answers or not said(each) <= covered
    }


@cache
def _unlike(instrument: Instrument) -> list[int]:
    """One item for each set of labels."""
    items = reversed([*instrument.items.items()])
    return [*{tuple(o.text["en"] for o in item.options.values()): n for n, item in items}.values()]


def _could_be_item(question: Question, instrument: Instrument, missing: set[int]) -> bool:
    """Not a date, a yes or no, or a question whose code or words say that it is another."""
    answer = question.answer
    if question.codes:  # which may be mistyped
        return not identify.coded(question.codes) and _is_on_scale(question, instrument)
    if question.text and not question.worded:
        # A question that only resembles an alert item is judged by its own words.
        cued = cued_items(question.text[-600:], instrument) - instrument.alert_items.keys()
        return bool(cued & missing) and _is_on_scale(question, instrument)
    return bool(answer.value_coding or answer.value_string or answer.number is not None)


def _is_on_scale(question: Question, instrument: Instrument) -> bool:
    return not _flaw(instrument.items[1], question.values(question.answer, instrument), 1)


def _flaw(item: Item, claims: set[float], answers: int) -> str:
    """The key of the message that says why these are not one sound answer, if they are not."""
    if answers > 1:
        return "twice"
    if len(claims) != 1:
        is_plain = all(answer == label.points for answer, label in item.options.items())
        return "answer_conflict" if claims else "answer" if is_plain else "answer_reversed"
    if claims <= item.options.keys():
        return ""
    return "answer_range" if 0 in item.options and len(item.options) > 2 else "answer_outside"
