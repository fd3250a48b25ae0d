"""Access, privacy and draining hold over HTTP as they do over gRPC."""

import json
import shutil
import ssl
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from cryptography import x509

from mindgate.process import devcerts
from mindgate.process.devcerts import issue
from tests.service.guards import MARKER, TRACE, collecting, make_certs
from tests.service.test_access import codes, stub_as
from tests.support import INTERVIEW, REQUESTS, running_server, wait_until
from tests.transport import responses as r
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

EVERY_CALL = [
    *(("POST", f"{SERVICE}/{method}", request) for method, request in REQUESTS.items()),
    ("POST", r.EXTRACT, r.RESULTS["prorated"]),
    *(("GET", path) for path in ("/openapi.json", "/fhir/metadata", "/fhir/Questionnaire/phq9")),
]


def context_as(certs, name, trusting=None):
    context = ssl.create_default_context(cafile=(trusting or certs) / "ca.pem")
    if name:
        context.load_cert_chain(certs / f"{name}.pem", certs / f"{name}.key")
    return context


def statuses(server, context):
    def status(call):
        try:
            return send(server, *call, tls=context).status
        except (ssl.SSLError, ConnectionError):
            return "no connection"

    return set(map(status, EVERY_CALL))


@pytest.fixture(scope="module")
def guarded(server, tmp_path_factory):
    certs = make_certs(tmp_path_factory.mktemp("access") / "certs")
    with running_server(
        f"--triton={server.triton}",
        "--http-port=0",
        f"--tls-cert={certs}/server.pem",
        f"--tls-key={certs}/server.key",
        f"--tls-client-ca={certs}/ca.pem",
        "--allowed-clients=clinic,ward",
    ) as started:
        yield started, certs


@pytest.mark.parametrize(
    ("name", "status"),
    [
        ("ward", 200),
        ("aliased", 200),
        (None, "no connection"),
        ("foreign", "no connection"),
        ("expired", "no connection"),
        ("unlisted", 403),
    ],
)
def test_every_path_admits_only_a_listed_identity(guarded, name, status):
    server, certs = guarded
    assert statuses(server, context_as(certs, name)) == {status}


def test_an_intermediate_authority_alone_admits_its_own_clients_on_both_transports(
    server, tmp_path
):
    root = issue(["root"], None)
    root.write(tmp_path, "ca")
    issue(["127.0.0.1"], root).write(tmp_path, "server")
    for name in ("ward", "canteen"):
        (issuing := issue([f"{name} issuing"], root, signs=True)).write(tmp_path, f"{name}-ca")
        issue(["ward"], issuing).write(tmp_path, name)
        with (tmp_path / f"{name}.pem").open("ab") as chain:
            chain.write((tmp_path / f"{name}-ca.pem").read_bytes())
    with running_server(
        f"--triton={server.triton}",
        "--http-port=0",
        "--workers=1",
        f"--tls-cert={tmp_path}/server.pem",
        f"--tls-key={tmp_path}/server.key",
        f"--tls-client-ca={tmp_path}/ward-ca.pem",
        "--allowed-clients=ward",
    ) as guarded:
        for name, expected in {
            "ward": (200, "OK"),
            "canteen": ("no connection", "UNAVAILABLE"),
        }.items():
            over_http = statuses(guarded, context_as(tmp_path, name))
            assert (*over_http, *codes(stub_as(guarded, tmp_path, name))) == expected


def test_no_two_development_authorities_share_a_name(tmp_path):
    def subject(folder):
        devcerts.certs(folder)
        return x509.load_pem_x509_certificate((folder / "ca.pem").read_bytes()).subject

    assert subject(tmp_path / "one") != subject(tmp_path / "other")


def test_plaintext_is_refused(guarded):
    assert statuses(guarded[0], None) == {"no connection"}


def test_the_audit_names_the_caller_admitted_or_not(guarded):
    server, certs = guarded
    for name in ("aliased", "unlisted"):
        post(server, "Screen", PHQ9, tls=context_as(certs, name))
    last = [(each["caller"], each["status"]) for each in server.records() if "caller" in each][-2:]
    assert last == [("clinic", "OK"), ("ward.example", "PERMISSION_DENIED")]
    for name, caller, status in (("aliased", "clinic", 404), ("unlisted", "ward.example", 403)):
        reply = send(server, "GET", "/nowhere", tls=context_as(certs, name))
        (record,) = audited(server, reply.headers["X-Request-Id"])
        assert (record["caller"], reply.status) == (caller, status)


def test_certificates_rotate_and_an_old_session_does_not_outlive_them(guarded, tmp_path):
    server, certs = guarded
    old, new = shutil.copytree(certs, tmp_path / "old"), make_certs(tmp_path / "new")
    former = context_as(old, "ward")

    def call(session=None):
        wrap = {"server_hostname": "localhost", "session": session}
        with dial(server) as plain, former.wrap_socket(plain, **wrap) as connection:
            connection.sendall(head("Content-Length: 2", path=f"{SERVICE}/ListModels") + b"{}")
            assert receive(connection).status == 200
            return connection.session

    shutil.copy(new / "server.pem", certs)  # its key has yet to arrive
    session = call()
    shutil.copytree(new, certs, dirs_exist_ok=True)
    assert statuses(server, context_as(new, "ward")) == {200}
    assert statuses(server, context_as(old, "ward", trusting=new)) == {"no connection"}
    with pytest.raises(ssl.SSLError):
        call(session)


def test_nothing_that_a_caller_sends_appears_in_any_output(server):
    options = [f"--triton={server.triton}", "--http-port=0"]
    with collecting(*options) as watched:
        text = {"comments": [f"{MARKER}我想自杀"], "interview": INTERVIEW}
        traced = {"traceparent": f"00-{TRACE}-b7ad6b7169203331-01", "User-Agent": MARKER}
        noted = [*r.by_code(r.PHQ), r.item(MARKER, r.said(f"{MARKER}我想自杀"), text=MARKER)]
        replies = [
            send(watched, "POST", f"{SERVICE}/Screen?q={MARKER}", text, traced),
            *(
                post(watched, "Screen", body)
                for body in ({MARKER: 1}, {"explain": MARKER}, MARKER.encode() + b"\xff")
            ),
            post(watched, "Screen", PHQ9, {"Content-Type": MARKER}),
            post(watched, "Screen", PHQ9, {"Connect-Timeout-Ms": MARKER}),
            send(watched, "GET", f"/{MARKER}"),
            send(watched, "GET", f"/fhir/Questionnaire/{MARKER}"),
            r.extract(watched, r.response(noted)),
            r.extract(watched, r.response(noted, MARKER, status=MARKER, authored=MARKER)),
            r.extract(watched, r.response([r.item("q1", {f"{MARKER}\ud800": 1})])),
        ]
        for garbage in (
            f"{MARKER} / HTTP/1.1\r\n\r\n".encode(),
            f"GET http://[{MARKER}/ HTTP/1.1\r\nHost: a\r\n\r\n".encode(),
            f"GET http://a:{MARKER}/ HTTP/1.1\r\nHost: a\r\n\r\n".encode(),
            head(f"Content-Length: {MARKER}"),
            head("Transfer-Encoding: chunked") + f"{MARKER}\r\n".encode(),
        ):
            with dial(watched) as connection:
                connection.sendall(garbage)
                replies.append(receive(connection))
                assert replies[-1].status == 400
        post(watched, "ListModels", {})
        wait_until(lambda: any(span.name == "ListModels" for span in watched.spans))
        outputs = [watched.output.read_text(), server.output.read_text(), watched.get("/metrics")]
    assert "Screen" in {span.name for span in watched.spans if span.trace_id.hex() == TRACE}
    everything = str([[reply.body.decode() for reply in replies], watched.spans, outputs])
    assert MARKER not in everything
    assert "我想自杀" not in everything
    assert '"level": "error"' not in outputs[0]


def test_sigterm_under_load_loses_no_accepted_request(server):
    def keep_calling(caller):
        """Gives how many were answered. Any failure but a refused connection fails the test."""
        body, answered = json.dumps({"interview": INTERVIEW} if caller % 2 else PHQ9), 0
        with closing(connect(victim)) as connection:
            while True:
                try:
                    connection.request("POST", f"{SERVICE}/Screen", body, JSON)
                except ConnectionRefusedError:
                    return answered
                with connection.getresponse() as response:
                    assert "priority" in json.load(response)
                answered += 1

    options = [f"--triton={server.triton}", "--http-port=0", "--workers=2"]
    with running_server(*options) as victim, ThreadPoolExecutor(8) as pool:
        callers = pool.map(keep_calling, range(8))
        wait_until(lambda: victim.metric("mindgate_requests_total") > 200)
        with dial(victim) as uploading, closing(connect(victim)) as idle:
            idle.connect()
            uploading.sendall(head("Content-Length: 2", path=f"{SERVICE}/ListModels") + b"{")
            victim.process.terminate()
            answered = sum(callers)
            assert idle.sock.recv(1) == b""
            uploading.sendall(b"}")
            assert receive(uploading).status == 200
        assert victim.process.wait(30) == 0
        recorded = [record["status"] for record in victim.records() if "caller" in record]
    assert recorded == ["OK"] * (answered + 1)
