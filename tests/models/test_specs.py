import pytest

from mindgate.core import instruments
from mindgate.models import calibration
from mindgate.models.dass21 import CNN
from mindgate.models.text import TEXT
from mindgate.text import abstention
from mindgate.text.risk import RiskKind
from mindgate.v1 import screening_pb2 as pb


def test_preprocessing_is_what_stored_weights_and_repositories_expect():
    # A change here locks users out of what they have stored, unless it comes with a migration.
    assert CNN.reads_as_today("4b01c4d54f7a")
    assert TEXT.reads_as_today("9741a7b430c4")
    assert not TEXT.reads_as_today("4b01c4d54f7a")


@pytest.mark.parametrize(
    ("ours", "contract", "prefix"),
    [
        (instruments.Basis, pb.Basis, "BASIS"),
        (calibration.Level, pb.Level, "LEVEL"),
        (abstention.AbstentionReason, pb.AbstentionReason, "ABSTENTION_REASON"),
        (RiskKind, pb.RiskKind, "RISK_KIND"),
    ],
)
def test_enums_are_numbered_as_in_the_contract(ours, contract, prefix):
    numbered = {f"{prefix}_{member.name}": member.value for member in ours}
    assert numbered | {f"{prefix}_UNSPECIFIED": 0} == dict(contract.items())
