"""One form's result, as a ScoreDass21Response."""

from functools import cache

from mindgate.core.instruments import DASS21, Basis, Tally, score_row
from mindgate.core.messages import Language
from mindgate.models import dass21
from mindgate.service.infer.forms import Inferred
from mindgate.service.respond.notices import age_notices, no_model_notice
from mindgate.v1 import screening_pb2 as pb


def write_dass21(result: Inferred, response: pb.ScoreDass21Response, language: Language) -> None:
    (row, (age, _, _), _), probabilities, response.model_version = result
    for index, tally in enumerate(score_row(DASS21, row)):
        chances = probabilities[index] if probabilities else None
        rank = dass21.interpret(tally, chances) if tally.score is None else tally.candidates[0]
        scale = getattr(response, tally.scale.name)
        if chances and rank is not None:
            scale.CopyFrom(_scale(tally, rank, chances.index(max(chances))))
            scale.model.probabilities.extend(chances)
        else:
            scale.CopyFrom(_scale(tally, rank, None))
    if age:
        response.notices.extend(age_notices(DASS21, age, language))
    if not probabilities:
        response.notices.append(no_model_notice(language))


@cache  # Copying one is quicker than setting its fields, and there are a few thousand at most.
def _scale(tally: Tally, rank: int | None, likeliest: int | None) -> pb.ScaleResult:
    return pb.ScaleResult(
        severity=_severity(rank),
        basis=pb.Basis.ValueType(Basis.INSUFFICIENT if rank is None else tally.basis),
        score=None if tally.score is None else int(tally.score),
        min_score=int(tally.min_score),
        max_score=int(tally.max_score),
        answered=tally.answered,
        model=None if likeliest is None else pb.ModelOutput(severity=_severity(likeliest)),
    )


def _severity(rank: int | None) -> pb.Severity.ValueType:
    return pb.Severity.ValueType(0 if rank is None else 1 + rank)
