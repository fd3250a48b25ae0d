"""HTTP and gRPC give the same result, or the same error, for the same request."""

import json
from base64 import b64decode

import grpc
import pytest
from google.protobuf import json_format
from google.rpc import code_pb2
from grpc_status import rpc_status
from hypothesis import given, settings
from hypothesis import strategies as st

from mindgate.core.instruments import INSTRUMENTS
from mindgate.v1 import screening_pb2 as pb
from tests.support import INTERVIEW, REQUESTS
from tests.transport.calls import post

INT32 = st.integers(-(2**31), 2**31 - 1)


def mostly(usual, odd):
    return st.integers(0, 7).flatmap(lambda lot: odd if lot == 7 else usual)


def answers(items):
    least = min(5, len(items))
    whole = st.fixed_dictionaries(dict.fromkeys(items, st.integers(0, 3)))
    gapped = st.dictionaries(st.sampled_from(list(items)), st.integers(0, 3), min_size=least)
    return mostly(whole | gapped, st.dictionaries(st.integers(0, 50) | INT32, INT32, max_size=3))


def form(name):
    seconds = st.none() | mostly(st.floats(0, 600), st.floats())
    named = mostly(st.just(name), st.text(max_size=5))
    items = answers(INSTRUMENTS[name].items)
    return st.builds(pb.Form, instrument=named, answers=items, seconds=seconds)


def batch(kind, rows):
    return st.builds(kind, requests=st.lists(rows, max_size=3))


FORMS = st.lists(st.sampled_from(sorted(INSTRUMENTS)).flatmap(form), max_size=2)
SAID = st.sampled_from([*INTERVIEW, "我不想活了😀", "", "好" * 8001]) | st.text(max_size=12)
WORDS = st.just([]) | st.just(INTERVIEW) | st.lists(SAID, max_size=3)
WHO = st.none() | st.builds(
    pb.Respondent,
    age=st.none() | mostly(st.integers(5, 120), INT32),
    gender=mostly(st.integers(0, 3), INT32),
    education=st.integers(0, 4),
)
SITTINGS = st.builds(
    pb.ScreenRequest,
    forms=FORMS,
    previous=FORMS,
    interview=WORDS,
    comments=WORDS,
    respondent=WHO,
    explain=st.booleans(),
)
DASS = st.builds(pb.ScoreDass21Request, answers=answers(range(1, 22)), respondent=WHO)
PEOPLE = st.builds(pb.AssessTextRequest, answers=WORDS, explain=st.booleans())
STRATEGIES = {
    "Screen": SITTINGS,
    "BatchScreen": batch(pb.BatchScreenRequest, SITTINGS),
    "ScoreDass21": DASS,
    "BatchScoreDass21": batch(pb.BatchScoreDass21Request, DASS),
    "AssessText": PEOPLE,
    "BatchAssessText": batch(pb.BatchAssessTextRequest, PEOPLE),
}


def assert_same(over_http, over_grpc):
    """The text model's last digits depend on what else is in its batch."""

    def nearly(number):
        return pytest.approx(float(number), abs=0.02)

    expected = json.loads(json_format.MessageToJson(over_grpc), parse_float=nearly)
    assert json_format.MessageToDict(over_http) == expected


def compare(server, stub, method, request, language, snake_case=False):
    fields = json_format.MessageToDict(request, preserving_proto_field_name=snake_case)
    reply = post(server, method, fields, {"Accept-Language": language})
    try:
        response = getattr(stub, method)(request, metadata=[("accept-language", language)])
    except grpc.RpcError as error:
        status = rpc_status.from_call(error)
        assert reply.status == 400
        assert reply.json["code"] == code_pb2.Code.Name(status.code).lower()
        assert reply.json["message"] == status.message
        details = [(d["type"], b64decode(d["value"] + "==")) for d in reply.json["details"]]
        assert details == [(detail.TypeName(), detail.value) for detail in status.details]
    else:
        assert reply.status == 200
        parsed = json_format.Parse(reply.body, type(response)())
        assert reply.json == json_format.MessageToDict(parsed)
        assert_same(parsed, response)


@pytest.mark.parametrize("method", STRATEGIES)
@settings(max_examples=40)
@given(data=st.data(), language=st.sampled_from(["en", "zh"]), snake_case=st.booleans())
def test_any_request(server, stub, method, data, language, snake_case):
    compare(server, stub, method, data.draw(STRATEGIES[method]), language, snake_case)


@pytest.mark.parametrize(
    "method", pb.DESCRIPTOR.services_by_name["ScreeningService"].methods_by_name
)
def test_every_method_in_json_and_in_binary(server, stub, method):
    request = REQUESTS[method]
    compare(server, stub, method, request, "en")
    reply = post(server, method, request.SerializeToString(), {"Content-Type": "application/proto"})
    response = getattr(stub, method)(request)
    assert_same(type(response).FromString(reply.body), response)
