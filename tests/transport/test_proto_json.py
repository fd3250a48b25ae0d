"""Our reader of proto3 JSON, held to protobuf's own. test_parity holds the writer to it."""

import json

import pytest
from google.protobuf import json_format
from hypothesis import given, settings
from hypothesis import strategies as st

from mindgate.core.errors import Refusal
from mindgate.transport import json_text, proto_json
from mindgate.v1 import screening_pb2 as pb


def read(text):
    given, faults = json_text.parse(text if isinstance(text, bytes) else text.encode(), tuple), []
    request = pb.ScreenRequest(**proto_json.reader(pb.ScreenRequest.DESCRIPTOR)(given, faults))
    if faults:
        raise Refusal(faults[0])
    return request


ODD = st.sampled_from(
    [None, True, 0, 3, -1, 2.0, 2.5, 2**31, 10**400, "2", "2e0", "x", "NaN", "GENDER_MALE", [], {}]
)
ANSWERS = st.dictionaries(st.sampled_from(["1", "9", "-1", "250", "x"]), st.integers(0, 3) | ODD)


def message(**fields):
    return st.fixed_dictionaries({}, optional={name: kind | ODD for name, kind in fields.items()})


FORM = message(instrument=st.text(max_size=3), answers=ANSWERS, seconds=st.floats(0, 1e300))
REQUEST = message(
    forms=st.lists(FORM | ODD, max_size=2),
    comments=st.lists(st.text(max_size=3) | ODD, max_size=2),
    respondent=message(age=st.integers(0, 200), gender=st.integers(0, 5)),
    explain=st.booleans(),
)


@settings(max_examples=500)
@given(REQUEST)
def test_whatever_we_accept_means_what_protobuf_says(request):
    text = json.dumps(request)
    try:
        ours = read(text)
    except Refusal:
        return
    theirs = json_format.Parse(text, pb.ScreenRequest())
    assert ours.SerializeToString(deterministic=True) == theirs.SerializeToString(
        deterministic=True
    )


def test_the_forms_that_proto3_json_allows():
    text = """\ufeff{"forms": [{"answers": {"1": "2", "2": 3.0, "3": 1e0}, "seconds": "40.5"}],
        "previous": null,
        "respondent": {"age": "19", "gender": 2, "education": "EDUCATION_GRADUATE"}}"""
    assert read(text) == pb.ScreenRequest(
        forms=[{"answers": {1: 2, 2: 3, 3: 1}, "seconds": 40.5}],
        respondent={"age": 19, "gender": pb.GENDER_FEMALE, "education": pb.EDUCATION_GRADUATE},
    )


@pytest.mark.parametrize(
    ("text", "refusal"),
    [
        ('{"forms": [{}, {"answers": {"9": 3, "9": 0}}]}', r"forms\[1\].answers\[9\]: .* twice"),
        ('{"forms": [{"answers": {"9": 3, "09": 0}}]}', "twice"),
        ('{"comments": ["secret"], "comments": []}', "twice"),
        ('{"secret": []}', "not one of: forms, previous, interview, comments"),
        ('{"forms": [{"answers": {"3": true}}]}', r"answers\[3\]: must be a whole number"),
        ('{"forms": [{"answers": {"3": null}}]}', "Leave it out"),
        ('{"forms": [{"answers": {"secret": 1}}]}', "whole numbers as its keys"),
        ('{"forms": [{"answers": [1, 2]}]}', "answers: must be a JSON object"),
        ('{"comments": "secret"}', "comments: must be a JSON array"),
        ('{"comments": ["secret\\ud83d"]}', r"comments\[0\]: must be a string of whole"),
        ('{"respondent": {"gender": "secret"}}', "respondent.gender: .*GENDER_MALE"),
        ('{"respondent": {"age": NaN}}', "respondent.age: must be a whole number"),
        ('{\n"secret', "not valid JSON, at line 2"),
        ('{"comments": ["失眠"]}'.encode("gbk"), "not UTF-8, from byte 1[0-9]"),
    ],
)
def test_a_refusal_names_the_place_and_quotes_nothing(text, refusal):
    with pytest.raises(Refusal, match=refusal) as raised:
        read(text)
    assert "secret" not in str(raised.value)
