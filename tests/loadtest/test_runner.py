import time

import grpc
import pytest

from mindgate.client import Connection
from mindgate.core.errors import UserError
from mindgate.loadtest import Callers, Plan, Rate, form_calls, run, samples, text_calls

FORMS = form_calls(samples.forms(40))


def test_a_closed_loop_measures_the_servers_rate_and_its_queue(scripted):
    scripted.seconds = 0.05
    result = run(scripted.connection, [Callers(FORMS, 4)], Plan(duration=1, warmup=0.3))
    assert 10 <= result.throughput("forms") <= 21
    assert 0.19 <= result.tallies["forms"].latency.percentile(50) <= 0.4
    assert result.bottleneck is None


def test_an_open_loop_keeps_its_rate_and_shows_the_backlog(scripted):
    scripted.seconds = 0.05
    result = run(scripted.connection, [Rate(FORMS, 40)], Plan(duration=0.5, warmup=0))
    tally = result.tallies["forms"]
    assert tally.calls == len(scripted.requests) == 20
    assert tally.latency.percentile(100) >= 20 * 0.05 - 0.5
    assert result.throughput("forms") <= 20


def test_warm_up_calls_are_sent_and_not_counted(scripted):
    result = run(scripted.connection, [Rate(FORMS, 20)], Plan(duration=0.29, warmup=0.49))
    assert (len(scripted.requests), result.tallies["forms"].calls) == (16, 6)


def test_a_generator_that_cannot_keep_pace_says_so_and_still_ends(scripted):
    result = run(scripted.connection, [Rate(FORMS, 1e6)], Plan(duration=0.2, warmup=0))
    tally = result.tallies["forms"]
    assert result.bottleneck
    assert tally.calls + result.unsent == pytest.approx(200_000, abs=2)
    # Every call was due in the first moments, and the wait since then is part of its latency.
    assert tally.latency.percentile(100) > 0.1


@pytest.mark.parametrize("load", [Callers(FORMS, 3), Rate(FORMS, 200)], ids=["closed", "open"])
def test_processes_share_the_calls_over_separate_connections(scripted, load):
    plan = Plan(duration=30, warmup=0, max_calls=25, connections=2, processes=2)
    result = run(scripted.connection, [load], plan)
    assert result.tallies["forms"].calls == 25
    assert (
        len({request.SerializeToString(deterministic=True) for request in scripted.requests}) == 25
    )
    assert len(scripted.peers) == 4
    assert result.throughput("forms") * result.seconds == pytest.approx(25)


def test_refusals_are_counted_by_status_and_are_neither_throughput_nor_latency(scripted):
    scripted.refusal = grpc.StatusCode.RESOURCE_EXHAUSTED
    result = run(scripted.connection, [Callers(FORMS, 2)], Plan(warmup=0, max_calls=9))
    tally = result.tallies["forms"]
    assert tally.errors == {"RESOURCE_EXHAUSTED": 9}
    assert (result.throughput("forms"), tally.latency.percentile(50)) == (0, None)


def test_a_call_past_its_deadline_is_an_error(scripted):
    scripted.seconds = 0.5
    result = run(
        scripted.connection, [Callers(FORMS, 1)], Plan(warmup=0, max_calls=1, timeout=0.05)
    )
    assert result.tallies["forms"].errors == {"DEADLINE_EXCEEDED": 1}


def test_failed_rows_and_abstentions_are_counted_for_each_kind(scripted):
    loads = [
        Rate(form_calls(samples.forms(8), batch=4), 20),
        Rate(text_calls(samples.interviews(2)), 10),
    ]
    tallies = run(scripted.connection, loads, Plan(duration=0.29, warmup=0)).tallies
    forms, text = tallies["forms"], tallies["text"]
    assert (forms.rows, forms.row_errors, forms.error_share) == (24, {"INVALID_ARGUMENT": 6}, 0.25)
    assert (text.rows, text.abstentions, text.error_share) == (3, 3, 0)


def test_an_interrupted_test_stops_sending(scripted):
    def interrupt(result):
        raise KeyboardInterrupt

    scripted.seconds = 0.01
    with pytest.raises(KeyboardInterrupt):
        run(scripted.connection, [Callers(FORMS, 2)], Plan(duration=60), interrupt)
    time.sleep(0.2)
    sent = len(scripted.requests)
    time.sleep(0.2)
    assert len(scripted.requests) == sent


def test_an_absent_server_is_named(tmp_path):
    with pytest.raises(UserError, match=r"absent\.sock cannot be reached"):
        run(Connection(f"unix:{tmp_path}/absent.sock"), [Callers(FORMS, 1)], Plan())
