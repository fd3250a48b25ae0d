import asyncio
import pickle
import time

import pytest
from grpc import StatusCode

from mindgate.client import AsyncClient, Client, InvalidArgument, MindgateError, retries
from tests.client.faulty_server import failure, faulty_server, success

DOWN = failure(StatusCode.UNAVAILABLE)
STOPPING = failure(StatusCode.CANCELLED)


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(retries, "_FIRST_PAUSE", 0.001)


def blocking(target, **options):
    with Client(target, **options) as client:
        return client.score_dass21({1: 0}, request_id="visit-7")


def awaiting(target, **options):
    async def run():
        async with AsyncClient(target, **options) as client:
            return await client.score_dass21({1: 0}, request_id="visit-7")

    return asyncio.run(run())


both = pytest.mark.parametrize("score", [blocking, awaiting])


@both
def test_overload_is_retried_after_the_pause_that_the_server_asks(score):
    with faulty_server(failure(StatusCode.RESOURCE_EXHAUSTED, 0.2), DOWN, STOPPING) as server:
        assert score(server.target).model_version == "1"
    times, _, metadata, deadlines = zip(*server.calls, strict=True)
    assert times[1] - times[0] >= 0.2
    assert [each["x-request-id"] for each in metadata] == ["visit-7"] * 4
    assert 25 < deadlines[0] < 31


@both
@pytest.mark.parametrize(
    ("code", "retry_after", "options"),
    [
        (StatusCode.PERMISSION_DENIED, None, {}),
        (StatusCode.INTERNAL, None, {}),
        (StatusCode.RESOURCE_EXHAUSTED, None, {}),
        (StatusCode.RESOURCE_EXHAUSTED, 60, {}),
        (StatusCode.UNAVAILABLE, None, {"retry": False}),
    ],
)
def test_what_waiting_will_not_mend_is_raised_at_once(score, code, retry_after, options):
    with faulty_server(failure(code, retry_after)) as server, pytest.raises(MindgateError) as error:
        score(server.target, **options)
    assert (error.value.code, error.value.retry_after, len(server.calls)) == (code, retry_after, 1)


@both
def test_a_silent_server_meets_the_deadline(score):
    with faulty_server(lambda _: time.sleep(0.3)) as server, pytest.raises(MindgateError) as error:
        score(server.target, timeout=0.1)
    assert error.value.code is StatusCode.DEADLINE_EXCEEDED


def test_only_a_server_that_has_answered_is_waited_for():
    with (
        faulty_server(*[DOWN] * 4, success, *[DOWN] * 6) as server,
        Client(server.target) as client,
    ):
        with pytest.raises(MindgateError, match="UNAVAILABLE"):
            client.score_dass21({1: 0})
        client.score_dass21({1: 0})
        client.score_dass21({1: 0})
    assert len(server.calls) == 12


def test_batches_are_bounded_by_people_and_by_text_and_earlier_ones_survive_a_failure():
    people = [["好"]] * 65 + [["好" * 5000]] * 2
    steps = success, success, failure(StatusCode.INTERNAL)
    results = []
    with (
        faulty_server(*steps) as server,
        Client(server.target) as client,
        pytest.raises(MindgateError),
    ):
        results.extend(client.assess_text_many(people))
    assert [len(request.requests) for _, request, *_ in server.calls] == [64, 2, 1]
    assert len(results) == 66


def test_a_newer_servers_enum_value_does_not_lose_the_result():
    with faulty_server() as server:
        assert blocking(server.target).notices[0].code == "unknown"


def test_errors_cross_process_boundaries():
    error = pickle.loads(pickle.dumps(InvalidArgument("answers[3]", "too large")))
    assert (error.field, str(error)) == ("answers[3]", "answers[3]: too large")


def many_blocking(target, people, results):
    with Client(target) as client:
        results.extend(client.assess_text_many(people))


def many_awaiting(target, people, results):
    async def run():
        async with AsyncClient(target) as client:
            async for result in client.assess_text_many(people):
                results.append(result)

    asyncio.run(run())


@pytest.mark.parametrize("assess", [many_blocking, many_awaiting])
def test_a_batch_sent_ahead_is_retried_and_outlives_an_error_in_the_callers_iterable(assess):
    def people():
        yield from [["好"]] * 130
        raise OSError("the database has gone")

    results = []
    with faulty_server(success, DOWN) as server, pytest.raises(OSError, match="database"):
        assess(server.target, people(), results)
    assert [len(request.requests) for _, request, *_ in server.calls] == [64, 64, 64]
    assert len(results) == 128
