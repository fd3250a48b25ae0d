"""All that the gateway knows about model versions that earlier releases exported.

Format 1 (0.1.0) read text with the full BERT, judged only suicide and had no scope. Format 2 had
the reader, with three kinds of risk. Format 3 adds harm to others.
"""

from typing import Literal

import numpy as np

from mindgate.models.findings import GRAVITIES, OWN_TOKENS, RISKS, TAGS, Findings

Format = Literal[1, 2, 3]
FORMAT: Format = 3

# Format 1 computed its digest of the text preprocessing another way. The rules are the same.
FORMER_DIGESTS = {"9741a7b430c4": "641deb9a8346"}
_AFTER_GRAVITIES = TAGS.stop - OWN_TOKENS
_WISH = 2  # the gravity of a flag from a model that gives none


def stored_risks(findings: Findings) -> Findings:
    """The logits of those kinds of risk that this version judges."""
    return findings[:, : max(1, (findings.shape[1] - _AFTER_GRAVITIES) // 2)]


def upgraded_findings(findings: Findings) -> Findings:
    """In today's columns. A kind that the version does not judge gets a logit of 0: no opinion."""
    if findings.shape[1] == TAGS.stop:
        return findings
    upgraded = np.zeros((len(findings), TAGS.stop), np.float32)
    kinds = stored_risks(findings).shape[1]
    upgraded[:, RISKS][:, :kinds], upgraded[:, GRAVITIES] = findings[:, :kinds], _WISH
    if findings.shape[1] > kinds:
        upgraded[:, GRAVITIES][:, :kinds] = findings[:, kinds : 2 * kinds]
        upgraded[:, OWN_TOKENS:] = findings[:, 2 * kinds :]
    return upgraded
