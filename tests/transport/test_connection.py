"""Requests that share a connection, and the ways in which one ends."""

import json
import re
import socket
import time
from contextlib import ExitStack

import psutil
import pytest

from tests.support import FORM, INTERVIEW, running_server, wait_until
from tests.transport.calls import PHQ9, audited, dial, head, receive, send


def request(*headers, body=PHQ9, padding=0):
    encoded = json.dumps(body).encode() + b" " * padding
    return head(f"Content-Length: {len(encoded)}", *headers) + encoded


def statuses(connection):
    """Of every reply, until the server closes."""
    with connection.makefile("rb") as replies:
        return [*map(int, re.findall(rb"HTTP/1\.[01] (\d+)", replies.read()))]


@pytest.mark.parametrize(("count", "padding"), [(1, 0), (3, 0), (100, 0), (3, 300_000)])
def test_requests_that_are_followed_by_a_half_close_are_answered(server, count, padding):
    with dial(server) as connection:
        connection.sendall(request(body={"interview": INTERVIEW}, padding=padding) * count)
        connection.shutdown(socket.SHUT_WR)
        assert statuses(connection) == [200] * count


def test_a_request_that_is_cut_off_fails_alone(server):
    with dial(server) as connection:
        connection.sendall(request() + request("X-Request-Id: cut")[:-5])
        connection.shutdown(socket.SHUT_WR)
        assert statuses(connection) == [200]
    assert [record["status"] for record in audited(server, "cut")] == ["CANCELLED"]


def test_a_caller_who_hangs_up_after_waiting_has_its_call_cancelled(server):
    (backend,) = server.processes("/model.pt")
    backend.suspend()
    try:
        with dial(server) as connection:
            connection.sendall(request("X-Request-Id: tired", body={"interview": INTERVIEW}))
            time.sleep(1.5)
        (record,) = wait_until(lambda: audited(server, "tired"))
    finally:
        backend.resume()
    assert record["status"] == "CANCELLED"


@pytest.mark.parametrize(
    ("sent", "answered"),
    [
        (request("Connection: close") + request(), [200]),
        (request() + request("Connection: close") + request(), [200, 200]),
        (request() * 40 + b"not HTTP\r\n\r\n", [200] * 40 + [400]),
    ],
    ids=["close", "close later", "malformed"],
)
@pytest.mark.parametrize("cut", [0, 150])
def test_what_follows_a_request_does_not_cost_it_its_reply(server, sent, answered, cut):
    with dial(server) as connection:
        connection.sendall(sent[:cut])
        time.sleep(0.05)
        connection.sendall(sent[cut:])
        assert statuses(connection) == answered


def test_pipelined_requests_are_answered_at_sigterm(server):
    options = [f"--triton={server.triton}", "--http-port=0", "--workers=1"]
    with running_server(*options) as victim, dial(victim) as connection:
        # The first is held back until the server has begun to drain.
        connection.sendall(head("Content-Length: 2", "Expect: 100-continue"))
        connection.recv(100)
        victim.process.terminate()
        wait_until(lambda: is_refusing(victim))
        connection.sendall(json.dumps({}).encode() + request() * 100)
        assert statuses(connection) == [400] + [200] * 100


def test_http_connections_leave_descriptors_for_grpc(server):
    with running_server(f"--triton={server.triton}", "--http-port=0", "--workers=1") as crowded:
        (worker,) = crowded.processes("process.worker")
        before = worker.num_fds()
        worker.rlimit(psutil.RLIMIT_NOFILE, (most := 2 * before + 40, most))
        with ExitStack() as idlers:
            for _ in range(2 * most):
                idlers.enter_context(dial(crowded))
            wait_until(lambda: worker.num_fds() >= before + most // 2 - 2)
            time.sleep(1)  # for several reports of its health
            assert crowded.get("/readyz")[0] == 200
            assert crowded.stub().ScoreDass21(FORM, timeout=30).stress.score == 14
        assert send(crowded, "GET", "/fhir/metadata").status == 200


def is_refusing(server):
    try:
        dial(server).close()
    except ConnectionError:
        return True
    return False


@pytest.mark.parametrize("path", ["/openapi.json", "/fhir/metadata", "/fhir/Questionnaire/phq9"])
def test_head_gives_what_get_does_without_the_body(server, path):
    with dial(server) as connection:
        connection.sendall(f"HEAD {path} HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n".encode())
        with connection.makefile("rb") as reply:
            headers, _, body = reply.read().partition(b"\r\n\r\n")
    assert (headers.split()[1], body) == (b"200", b"")
    assert b"Content-Length: %d\r" % len(send(server, "GET", path).body) in headers


@pytest.mark.parametrize(
    ("sent", "http_status", "method", "status"),
    [
        (head(path="/nowhere"), 404, "Unknown", "UNIMPLEMENTED"),
        (head(path="/fhir/metadata"), 405, "ListInstruments", "UNIMPLEMENTED"),
        (head("Content-Length: some"), 400, "Unknown", "INVALID_ARGUMENT"),
        (b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", 400, "Unknown", "INVALID_ARGUMENT"),
    ],
)
def test_a_request_that_reaches_no_method_is_audited(server, sent, http_status, method, status):
    with dial(server) as connection:
        connection.sendall(sent)
        reply = receive(connection)
    (record,) = audited(server, reply.headers["X-Request-Id"])
    assert (reply.status, record["method"], record["status"]) == (http_status, method, status)
    assert record["caller"].startswith("ipv4:127.0.0.1:")
