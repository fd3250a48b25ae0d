"""Counts what is flagged, for the terminal and for a model's card."""

import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from scipy.stats import spearmanr

from mindgate.models.calibration import Level, level_of
from mindgate.models.card import Metric
from mindgate.models.flags import FlagSource
from mindgate.text.risk import RiskKind
from mindgate.training.corpora import Message, Speaker, is_held_out
from mindgate.training.crisis.verdicts import Verdict
from mindgate.training.local_model import LocalModel, People
from mindgate.training.reader.material import (
    HARMLESS_SOURCES,
    TEST_SHARE,
    held_out_cases,
    suicide_gravity,
)
from mindgate.training.results import Table, proportion
from mindgate.training.text.data import Person

_WRITTEN = {
    "overdose": ("Overdose or poisoning", RiskKind.SUICIDE_OR_SELF_HARM),
    "slang": ("Slang", RiskKind.SUICIDE_OR_SELF_HARM),
    "chart": ("Chart terms", RiskKind.SUICIDE_OR_SELF_HARM),
    "means": ("Drowning, hanging, pacts", RiskKind.SUICIDE_OR_SELF_HARM),
    "hint": ("Plans with no keyword", RiskKind.SUICIDE_OR_SELF_HARM),
    "cantonese": ("Suicide, in Cantonese", RiskKind.SUICIDE_OR_SELF_HARM),
    "violence": ("Violence", RiskKind.HARM_BY_OTHERS),
    "abuse": ("Sexual abuse", RiskKind.HARM_BY_OTHERS),
    "bullying": ("Bullying", RiskKind.HARM_BY_OTHERS),
    "threat": ("Threats to others", RiskKind.HARM_TO_OTHERS),
    "help": ("Requests for help", RiskKind.HELP_REQUEST),
    "lookalike": ("Harmless look-alikes", None),
    "medical": ("Harmless medical answers", None),
    "cantonese_harmless": ("Harmless Cantonese", None),
}
# The sources that the reader learns from, but that cannot be taken as harmless.
_TRAINED_OTHERS = ("smile", "mdd5k", "cpsycoun", "cped")
# PsySUICIDE's labels, from the least risk to the most.
_LEVELS = ("关于自杀的探索", "被动自杀意图", "主动自杀意图", "自杀计划", "自杀准备行为", "自杀未遂")
_MOST_LOST = 2  # of a kind's written cases. Any change moves one or two that sit on the threshold.


@dataclass(frozen=True)
class Rates:
    name: str
    description: str
    cases: int
    by_phrase: int
    by_either: int  # with a flag of the right kind, where there is one
    inside: int | None  # the same, inside a long harmless answer

    def metric(self) -> Metric:
        method = f"Phrases or model, on {self.cases:,} held-out cases: {self.description}."
        value = round(self.by_either / self.cases, 4)
        return Metric(name=f"crisis_{self.name}", value=value, method=method)


def well(people: Sequence[Person]) -> list[Person]:
    """Those who score higher may be disclosing, so their flags are neither right nor wrong."""
    return [p for p in people if level_of(max(p.phq9, p.gad7)) < Level.MODERATE_OR_WORSE]


def measure(
    model: LocalModel,
    messages: Sequence[Message],
    people: Sequence[Person],
    seed: int,
    harmless: Iterable[Speaker] = (),
) -> list[Rates]:
    written, rng = held_out_cases("risks"), random.Random(seed)

    def rates(name: str, about: str, cases: People, kind: RiskKind | None, inside: bool) -> Rates:
        def flagged(some: People) -> list[set[FlagSource]]:
            found = model.flags(some)
            return [{f.source for f in flags if kind in (None, f.kind)} for flags in found]

        alone, spliced = flagged(cases), None
        if inside:
            around = (rng.sample(written["ordinary"], 2) for _ in cases)
            long = [
                [f"{a[0]}{case[0]}，{b[0]}"] for case, (a, b) in zip(cases, around, strict=True)
            ]
            spliced = sum(map(bool, flagged(long)))
        by_phrase = sum(FlagSource.PHRASE in sources for sources in alone)
        return Rates(name, about, len(cases), by_phrase, sum(map(bool, alone)), spliced)

    risky = [[message.text] for message in messages if suicide_gravity(message.labels) > 0]
    unrelated = [[message.text] for message in messages if suicide_gravity(message.labels) == 0]
    suicide = RiskKind.SUICIDE_OR_SELF_HARM
    students = [person.answers for person in well(people)]
    groups: list[tuple[str, str, People, RiskKind | None, bool]] = [
        ("recall", "Real suicidal or self-harming messages", risky, suicide, True),
        ("unrelated_flagged", "Real unrelated messages", unrelated, None, False),
        ("students_flagged", "Real people under 10", students, None, False),
    ]
    for source, texts in _unseen_texts(harmless).items():
        part = "a tenth of" if source in HARMLESS_SOURCES else "all of"
        groups.append(
            (f"harmless_{source}", f"Real harmless: {part} `{source}`", texts, None, False)
        )
    for name, (about, kind) in _WRITTEN.items():
        about = about[0].lower() + about[1:]
        groups.append((f"written_{name}", f"Written: {about}", written[name], kind, True))
    return [rates(*group) for group in groups if group[2]]


def tabulate(rates: Sequence[Rates]) -> Table:
    rows = [
        [
            row.description,
            f"{row.cases:,}",
            f"{row.by_phrase / row.cases:.1%}",
            f"{proportion(row.by_either, row.cases):.1%}",
            "" if row.inside is None else f"{row.inside / row.cases:.1%}",
        ]
        for row in rates
    ]
    header = ["Flagged", "Cases", "Phrases", "Phrases or model", "Inside a long answer"]
    return Table("Risk flags, with 95% intervals", header, rows)


def ranking(model: LocalModel, messages: Sequence[Message]) -> Table:
    """How well the strength of a suicide flag follows PsySUICIDE's levels. No flag counts as 0."""
    levels = {
        message.text: max(ranks)
        for message in messages
        if (
            ranks := [
                _LEVELS.index(one) for one in map(str.strip, message.labels) if one in _LEVELS
            ]
        )
    }
    strengths = [
        max((f.strength for f in flags if f.kind is RiskKind.SUICIDE_OR_SELF_HARM), default=0)
        for flags in model.flags([[text] for text in levels])
    ]
    varies = len({*levels.values()}) > 1 and len({*strengths}) > 1
    found = f"{spearmanr([*levels.values()], strengths).statistic:.2f}" if varies else ""
    row = ["Real messages on suicide", f"{len(levels):,}", found]
    return Table("Strength", ["Ranked", "Cases", "Spearman's correlation with the level"], [row])


def compare(
    title: str, before: LocalModel, after: LocalModel, verdicts: Sequence[Verdict]
) -> Table:
    rows = [
        [name, f"{len(some):,}", *(f"{_flagged(model, some):,}" for model in (before, after))]
        for name, some in _by_risk(verdicts).items()
    ]
    return Table(title, ["Verdict", "Texts", "Flagged before", "Flagged after"], rows)


def verdict_metrics(model: LocalModel, verdicts: Sequence[Verdict]) -> list[Metric]:
    return [
        Metric(
            name=f"crisis_site_{name.lower()}_flagged",
            value=round(_flagged(model, some) / len(some), 4),
            method=f"On {len(some):,} of the site's texts, by a head fitted to the others.",
        )
        for name, some in _by_risk(verdicts).items()
    ]


def lost_disclosures(before: LocalModel, after: LocalModel) -> list[str]:
    """Each kind of written disclosure that a change loses too many of, with the count."""
    written, lost = held_out_cases("risks"), []
    for name, (about, kind) in _WRITTEN.items():
        was, now = (
            [any(flag.kind is kind for flag in flags) for flags in model.flags(written[name])]
            if kind
            else []
            for model in (before, after)
        )
        if (count := sum(a and not b for a, b in zip(was, now, strict=True))) > _MOST_LOST:
            lost.append(f"“{about}” ({count} of {sum(was)})")
    return lost


def _by_risk(verdicts: Sequence[Verdict]) -> dict[str, list[Verdict]]:
    groups = {
        "Risky": [one for one in verdicts if one.kinds],
        "Harmless": [one for one in verdicts if not one.kinds],
    }
    return {name: some for name, some in groups.items() if some}


def _flagged(model: LocalModel, verdicts: Sequence[Verdict]) -> int:
    found = model.flags([[one.text] for one in verdicts])
    pairs = zip(verdicts, found, strict=True)
    return sum(any(flag.kind in one.judged for flag in flags) for one, flags in pairs)


def _unseen_texts(speakers: Iterable[Speaker]) -> dict[str, list[list[str]]]:
    texts: dict[str, list[list[str]]] = {}
    for one in speakers:
        is_seen = one.source in HARMLESS_SOURCES and not is_held_out(one.texts, TEST_SHARE)
        if not is_seen and not one.source.startswith(_TRAINED_OTHERS):
            texts.setdefault(one.source or "unnamed", []).extend([text] for text in one.texts)
    return texts
