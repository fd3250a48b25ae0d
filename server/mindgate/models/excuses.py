"""Lets a denial, or one of a site's harmless expressions, quiet the model.

A window that holds one is read a second time without it, and keeps only the risk that both
readings find. So a disclosure beside the expression is still flagged.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mindgate.models.findings import RISKS, Findings
from mindgate.models.flags import Flag
from mindgate.text.answer import Answer
from mindgate.text.crisis import Phrases
from mindgate.text.features import TextFeatures
from mindgate.text.rows import COMMA, STARTS_PERSON, WINDOW
from mindgate.text.windows import token_spans


class Excuse(NamedTuple):
    row: int  # the window that is read again
    columns: list[int]  # the kinds of risk that are excused in it


def with_second_readings(
    features: TextFeatures, answers: Sequence[Answer], phrases: Phrases, phrased: Sequence[Flag]
) -> tuple[TextFeatures, list[Excuse]]:
    """Adds a row for each excuse. Each counts as another person, and so moves no estimate."""
    excuses, rows = [], []
    mentions = {(flag.answer_index, flag.kind) for flag in phrased if flag.gravity == 1}
    for index, answer in enumerate(answers):
        mentioned = {kind for at, kind in mentions if at == index}
        if not (excused := phrases.excused(answer, mentioned)):
            continue
        for row, spans in enumerate(token_spans(answer), features.answer_indices.index(index)):
            hidden = {at for at, (start, _) in enumerate(spans, 1) if start in excused}
            if hidden:
                kinds = {kind for start, _ in spans for kind in excused.get(start, ())}
                excuses.append(Excuse(row, [kind - 1 for kind in kinds]))
                # A comma stands for each expression, so that its neighbours make no new word.
                ids = enumerate(features.token_ids[row].tolist())
                kept = [COMMA if at in hidden else i for at, i in ids if {at, at - 1} - hidden]
                rows.append(kept + [0] * (WINDOW - len(kept)))
    if not rows:
        return features, []
    more = (0, len(rows)), (0, 0)
    return replace(
        features,
        token_ids=np.concatenate([features.token_ids, np.array(rows, np.int32)]),
        starts=np.pad(features.starts, more, constant_values=STARTS_PERSON),
        somatic=np.pad(features.somatic, more),
        answer_indices=features.answer_indices + [features.answer_indices[r] for r, _ in excuses],
    ), excuses


def quieted(findings: Findings, excuses: Sequence[Excuse]) -> Findings:
    """The person's own rows, each with no more risk than its second reading found."""
    first = findings[: len(findings) - len(excuses)].copy()
    for (row, columns), again in zip(excuses, findings[len(first) :, RISKS], strict=True):
        first[row, columns] = np.minimum(first[row, columns], again[columns])
    return first
