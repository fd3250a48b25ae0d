import csv

import pytest

from benchmarks import figures, servers
from benchmarks.interfaces import files, tour
from benchmarks.loads import Loads, Port
from benchmarks.scenarios import Scenarios
from mindgate.client import Client, Connection
from mindgate.loadtest import Callers, form_calls, samples
from mindgate.v1 import screening_pb2 as pb
from tests.support import exported_repository


@pytest.mark.slow
def test_every_method_is_timed_and_no_call_fails(server):
    loads, http = Loads(), Port("HTTP", Connection(server.http), http=True)
    grpc = Port("gRPC", Connection(server.target))
    timings = tour.time_calls(loads, grpc, http, samples.interviews(20), 0.05)
    assert loads.failures == []
    assert all(timing.per_second > 0 for timing in timings)
    methods = pb.DESCRIPTOR.services_by_name["ScreeningService"].methods_by_name
    timed = {timing.interface for timing in timings}
    assert {f"gRPC {name}" for name in methods if not name.startswith("List")} <= timed
    public = {name for name in vars(Client) if not name.startswith("_")} - {"close"}
    assert {f"Client.{name}" for name in public} <= timed


def test_the_invented_survey_is_scored_whole_in_both_formats(server, tmp_path):
    for path in (tmp_path / "survey.csv", tmp_path / "survey.xlsx"):
        assert files.time_score(server.target, files.survey(20), path).people == 20
    with (tmp_path / "results.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 20
    assert all(row["priority"] and row["phq9_score"] and row["stress_score"] for row in rows)


def test_a_refused_call_is_a_failure_and_no_throughput(server):
    loads, bad = Loads(), form_calls([pb.ScoreDass21Request(answers={1: 9})])
    result = loads.for_a_time(Port("gRPC", Connection(server.target)), [Callers(bad, 1)], 0.3)
    assert result.throughput("forms") == 0
    [failure] = loads.failures
    assert "INVALID_ARGUMENT" in failure


def test_the_instant_model_gives_estimates_through_the_real_gateway():
    scenarios, people = Scenarios([], 0.5, Loads()), samples.interviews(20)
    with servers.one_worker(exported_repository()) as server:
        measured = scenarios.one_worker(server, people)
        with Client(server.connection.target) as client:
            results = list(client.assess_text_many(person.answers for person in people))
    assert scenarios.loads.failures == []
    assert measured[figures.WORKER_CPU] > 0
    assert measured[figures.WORKER_BATCHED] > 0
    assert {result.phq9.estimated_score for result in results} == {5}
