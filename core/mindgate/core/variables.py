"""Finds MINDGATE_* variables that nothing reads, since a misspelt one would be lost in silence."""

import difflib
import os
import re
from collections.abc import Iterable

from mindgate.core.errors import UserError

PREFIX = "MINDGATE_"
_FOR_OTHERS = re.compile(
    r"TARGET|CA|CERT|KEY|PLAINTEXT"  # the client's
    r"|TEST_\w+"  # the test suite's
    # What Kubernetes adds for each Service named mindgate or mindgate-*.
    r"|(\w+_)?(SERVICE_HOST|SERVICE_PORT(_\w+)?|PORT_\d+_(TCP|UDP|SCTP)(_\w+)?)"
)
_SURELY_MISSPELT = 0.8  # difflib's ratio


def variable(name: str) -> str:
    return PREFIX + name.upper()


def is_service_link(name: str, value: object) -> bool:
    """Kubernetes also sets such as MINDGATE_PORT=tcp://10.0.0.1:50051, which is not our --port."""
    return name.lower().endswith("port") and str(value).startswith(("tcp://", "udp://", "sctp://"))


def check_variables(settings: Iterable[str]) -> list[str]:
    """Refuses a near miss of a setting's name. Names any other, which may be the site's own."""
    known, doubts = [name.upper() for name in settings], []
    for given, value in sorted(os.environ.items()):
        name = given.upper().removeprefix(PREFIX)
        if name == given.upper() or name in known:
            continue
        if _FOR_OTHERS.fullmatch(name) or is_service_link(name, value):
            continue
        (nearest,) = difflib.get_close_matches(name, known, n=1, cutoff=0)
        unknown = f"{given} is not a setting. Did you mean {variable(nearest)}?"
        if difflib.SequenceMatcher(None, name, nearest).ratio() >= _SURELY_MISSPELT:
            raise UserError(unknown)
        doubts.append(f"{unknown} It is ignored.")
    return doubts
