"""What HTTP adds to a call: headers, refusals, limits and its description."""

import gzip
import json
import select
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest
from google.protobuf import json_format
from jsonschema import Draft4Validator

from mindgate.core.limits import MAX_REQUEST_BYTES
from tests.support import INTERVIEW, REQUESTS, mindgate, running_server, wait_until
from tests.transport import responses
from tests.transport.calls import (
    JSON,
    PHQ9,
    SERVICE,
    audited,
    connect,
    dial,
    head,
    post,
    receive,
    send,
)

BODY = json.dumps(PHQ9).encode()
PATHS = [f"{SERVICE}/BatchScreen", responses.EXTRACT]


@pytest.fixture(scope="module")
def small(server):
    """One worker, with a short queue and short-lived connections."""
    options = ["--workers=1", "--max-queued-characters=100", "--max-connection-age=1"]
    with running_server(f"--triton={server.triton}", "--http-port=0", *options) as started:
        yield started


def test_a_call_is_audited_and_counted_as_over_grpc(server):
    before = server.metric("mindgate_requests_total", method="Screen", status="OK")
    reply = post(server, "Screen", PHQ9, {"X-Request-Id": "http-1"})
    assert (reply.headers["X-Request-Id"], reply.headers["Cache-Control"]) == ("http-1", "no-store")
    (record,) = audited(server, "http-1")
    assert (record["method"], record["rows"], record["status"]) == ("Screen", 1, "OK")
    assert record["caller"].startswith("ipv4:127.0.0.1:")
    assert server.metric("mindgate_requests_total", method="Screen", status="OK") == before + 1


def test_an_error_has_its_urgent_findings_in_plain_json(server):
    reply = post(server, "Screen", {"forms": [{"instrument": "phq9", "answers": {1: 7, 9: 2}}]})
    assert reply.detail("BadRequest")["fieldViolations"][0]["field"] == "forms[0].answers[1]"
    assert reply.detail("UrgentFindings")["reasons"][0]["code"] == "REASON_CODE_ALERT_ITEM"


def test_a_row_that_cannot_be_read_fails_alone(server):
    reply = post(server, "BatchScreen", {"requests": [PHQ9, {"comments": ["\ud83d"]}, 7, PHQ9]})
    first, second, third, last = reply.json["results"]
    assert first == last
    assert first["response"]["forms"][0]["scales"][0]["score"] == 9
    assert second["error"]["message"].startswith("comments[0]: must be a string")
    assert third["error"]["message"] == "request: must be a JSON object"
    assert audited(server, reply.headers["X-Request-Id"])[0]["failed_rows"] == 2


def test_a_full_batch_is_not_refused_for_its_indentation(server):
    form = {"answers": dict.fromkeys(range(1, 22), 1)}
    body = json.dumps({"requests": [form] * 1000}, indent=8).encode()
    assert len(post(server, "BatchScoreDass21", body).json["results"]) == 1000


@pytest.mark.parametrize(
    ("verb", "method", "headers", "status", "words"),
    [
        ("POST", "Diagnose", {}, 404, "/openapi.json"),
        ("GET", "Screen", {}, 405, "only POST"),
        ("POST", "Screen", {"Content-Type": "text/plain"}, 415, "application/json"),
        ("POST", "Screen", {"Content-Type": "application/json; charset=gbk"}, 415, "UTF-8"),
        ("POST", "Screen", {"Content-Encoding": "br"}, 415, "gzip"),
        ("POST", "Screen", {"Content-Encoding": "gzip"}, 400, "gzip"),
        ("POST", "Screen", {"Content-Type": "application/json; charset=utf8"}, 200, "URGENT"),
        ("POST", "Screen", {"Connect-Timeout-Ms": "5s"}, 400, "milliseconds"),
        ("POST", "Screen", {"Cookie": "a" * 9000}, 400, "8 KiB"),
        (
            "POST",
            "Screen",
            {"Content-Type": "Application/JSON;charset=UTF-8"},
            200,
            "PRIORITY_URGENT",
        ),
    ],
)
def test_a_misdirected_request_is_told_why(server, verb, method, headers, status, words):
    reply = send(server, verb, f"{SERVICE}/{method}", BODY, headers)
    assert (reply.status, reply.headers.get_content_type()) == (status, "application/json")
    assert words in reply.body.decode()


GZIP = {"Content-Encoding": "gzip"}


@pytest.mark.parametrize(
    ("packed", "status"),
    [
        (gzip.compress(BODY.ljust(MAX_REQUEST_BYTES)), "OK"),
        (gzip.compress(BODY.ljust(MAX_REQUEST_BYTES + 1)), "RESOURCE_EXHAUSTED"),
        (gzip.compress(BODY)[:-1], "INVALID_ARGUMENT"),
        (gzip.compress(BODY) * 2, "INVALID_ARGUMENT"),
    ],
    ids=["full", "too large", "cut short", "two streams"],
)
def test_gzip_is_taken_whole_and_within_the_limit(server, packed, status):
    reply = post(server, "Screen", packed, GZIP)
    assert reply.status == {"OK": 200, "RESOURCE_EXHAUSTED": 413}.get(status, 400)
    assert audited(server, reply.headers["X-Request-Id"])[0]["status"] == status


def test_stickers_are_not_taken_for_arrays(server):
    reply = post(server, "BatchScreen", {"requests": [{"comments": ["[流泪]" * 60]}] * 1000})
    assert [[*row] for row in reply.json["results"]] == [["response"]] * 1000


def test_a_body_may_wait_to_be_asked_for_and_come_in_chunks(server):
    with dial(server) as connection:
        connection.sendall(head("Transfer-Encoding: chunked", "Expect: 100-continue"))
        assert connection.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
        for part in (BODY[:9], BODY[9:], b""):
            connection.sendall(b"%x\r\n%b\r\n" % (len(part), part))
        assert receive(connection).json["priority"] == "PRIORITY_URGENT"


@pytest.mark.parametrize("path", PATHS)
def test_a_stated_length_past_the_limit_is_refused_before_any_body(server, path):
    with dial(server) as connection:
        connection.sendall(head(f"Content-Length: {MAX_REQUEST_BYTES + 1}", path=path))
        reply = receive(connection)
    assert (reply.status, reply.headers["Retry-After"]) == (413, None)
    assert str(MAX_REQUEST_BYTES) in reply.body.decode()
    assert audited(server, reply.headers["X-Request-Id"])[0]["status"] == "RESOURCE_EXHAUSTED"


@pytest.mark.parametrize("path", PATHS)
def test_huge_deep_and_crowded_bodies_are_refused_in_bounded_memory(small, path):
    def peak():
        with open(f"/proc/{small.processes('process.worker')[0].pid}/status") as lines:  # noqa: PTH123
            return next(int(line.split()[1]) << 10 for line in lines if line.startswith("VmHWM"))

    before = peak()
    assert send(small, "POST", path, (b" " * (1 << 20) for _ in range(200))).status == 413
    assert send(small, "POST", path, gzip.compress(bytes(200 << 20), 1), GZIP).status == 413
    for body, words in {
        b"[" * 40_000 + b"]" * 40_000: "nested far more deeply",
        b'{"item":' * 40_000: "nested far more deeply",
        b'{"requests": [' + b"{}," * 1_000_000 + b"{}]}": "objects and arrays",
        b'{"requests": [' + b"0," * 2_000_000 + b"0]}": "",
        b'{"requests": ' + b"9" * 1_000_000 + b"}": "far too long",
    }.items():
        reply = send(small, "POST", path, body)
        assert reply.status == 400
        assert words in reply.body.decode()
    assert peak() - before < 64 << 20


def test_unfinished_bodies_share_one_budget(small):
    with ExitStack() as stack:
        connections = [stack.enter_context(dial(small)) for _ in range(20)]
        for connection in connections:
            connection.sendall(head("Content-Length: 4000000") + b" " * 3_999_999)
        answered, _, _ = select.select(connections, [], [], 60)  # any of them may be refused
        reply = receive(answered[0])
        assert (reply.status, reply.headers["Retry-After"]) == (429, "1")
        assert post(small, "Screen", PHQ9).status == 200
    wait_until(lambda: post(small, "Screen", BODY + b" " * 4_000_000).status == 200)


def test_slow_headers_and_a_slow_body_are_cut_off(server):
    def trickle(start):
        with dial(server) as connection:
            connection.sendall(start)
            for _ in range(8):
                time.sleep(0.5)
                connection.sendall(b" ")
            return receive(connection)

    with ThreadPoolExecutor() as pool:
        headers, body = pool.map(trickle, [head()[:-2] + b"A: b", head("Content-Length: 100")])
    assert (headers.status, body.status) == (408, 408)
    assert "headers did not arrive within 5 s" in headers.json["message"]
    assert audited(server, headers.headers["X-Request-Id"])[0]["status"] == "DEADLINE_EXCEEDED"
    assert "body came too slowly" in body.json["message"]


def test_a_deadline_ends_the_call_and_a_caller_who_leaves_is_audited(server):
    with dial(server) as connection:
        connection.sendall(
            head("Content-Length: 9", "Connect-Timeout-Ms: 50", "X-Request-Id: late")
        )
        reply = receive(connection)
    assert (reply.status, reply.json["code"]) == (504, "deadline_exceeded")
    with dial(server) as connection:
        connection.sendall(head("Content-Length: 9", "Expect: 100-continue", "X-Request-Id: gone"))
        connection.recv(100)
    (gone,), (late,) = wait_until(lambda: audited(server, "gone")), audited(server, "late")
    assert (late["status"], gone["status"]) == ("DEADLINE_EXCEEDED", "CANCELLED")


@pytest.mark.parametrize("is_fhir", [False, True])
def test_overload_is_refused_with_the_time_to_wait(small, is_fhir):
    def call(_):
        if is_fhir:
            return responses.extract(small, responses.RESULTS["interview"])
        return post(small, "AssessText", {"answers": INTERVIEW * 7})

    with ThreadPoolExecutor(8) as pool:
        replies = [*pool.map(call, range(32))]
    assert {reply.status for reply in replies} == {200, 429}
    refused = next(reply for reply in replies if reply.status == 429)
    assert 1 <= int(refused.headers["Retry-After"]) <= 5
    assert ("throttled" if is_fhir else "retryDelay") in refused.body.decode()


def test_a_connection_is_kept_until_it_is_old(small):
    def call():
        connection.request("POST", f"{SERVICE}/Screen", BODY, JSON)
        with connection.getresponse() as response:
            response.read()
            return response.will_close

    with closing(connect(small)) as connection:
        assert not call()
        wait_until(call, 5)


def test_the_openapi_description_fits_every_real_request_and_reply(server):
    description = send(server, "GET", "/openapi.json").json
    for name, schema in description["components"]["schemas"].items():
        Draft4Validator.check_schema(schema)
        schema["additionalProperties"] = False
        fields = schema.get("properties", {}).values()
        assert name in ("ConnectError", "Status") or all(field["description"] for field in fields)

    def check(part, value):
        schema = part["content"]["application/json"]["schema"]
        Draft4Validator(schema | {"components": description["components"]}).validate(value)

    assert len(description["paths"]) == len(REQUESTS)
    for method, request in REQUESTS.items():
        operation = description["paths"][f"{SERVICE}/{method}"]["post"]
        check(operation["requestBody"], json_format.MessageToDict(request))
        check(operation["responses"]["200"], post(server, method, request).json)
        check(operation["responses"]["default"], post(server, method, b"[]").json)


def test_http_is_off_unless_asked_for(server):
    with running_server(f"--triton={server.triton}", "--workers=1") as plain:
        (worker,) = plain.processes("process.worker")
        ports = {c.laddr.port for c in worker.net_connections() if c.status == "LISTEN"}
    assert ports == {int(plain.target.rpartition(":")[2])}


def test_a_port_in_use_is_refused_rather_than_shared(server):
    done = mindgate("serve", "--port=0", "--http-port", server.http.rpartition(":")[2])
    assert done.returncode == 1
    assert f"Cannot listen on {server.http}" in done.stderr
    assert "--http-port" in done.stderr
