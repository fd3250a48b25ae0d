"""Gateways that can answer no call, though their models are up."""

import codecs
import json
import os
import socket
import time
from contextlib import ExitStack
from datetime import timedelta

import psutil
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from mindgate.client import Client
from mindgate.process.devcerts import issue
from mindgate.v1 import screening_pb2 as pb
from tests.service.test_access import stub_as
from tests.support import FORM, mindgate, refusal, running_server, wait_until

pytestmark = pytest.mark.slow
EXPIRY = "mindgate_certificate_expiry_timestamp_seconds"


def gateway(server, *options, **more):
    return running_server(f"--triton={server.triton}", *options, **more)


def workers(server):
    return server.processes("mindgate.process.worker")


def await_fault(server, cause, logged):
    for path in ("/readyz", "/readyz/gateway"):
        wait_until(lambda p=path: server.get(p) == (503, f"not ready: {cause}\n"), 20)
    assert server.metric("mindgate_faults", cause=cause) == server.metric("mindgate_faults") == 1
    assert server.has_logged("Not ready", logged)


def await_ready(server):
    wait_until(lambda: server.get("/readyz")[0] == 200, 20)


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_an_audit_log_that_was_never_writable_shows_before_any_call(server):
    with gateway(server, "--audit-log=/dev/full") as full:
        await_fault(full, "audit_log", "No space left")
        health = health_pb2_grpc.HealthStub(full.channel())
        for name in ("", "text_bert"):
            answer = health.Check(health_pb2.HealthCheckRequest(service=name))
            assert answer.status == answer.NOT_SERVING
        assert "audit log" in refusal(full.stub().ScoreDass21, FORM).message


def test_on_a_filling_disk_every_result_has_a_whole_record(server, tmp_path):
    audit = tmp_path / "audit.jsonl"
    earlier = json.dumps({"request_id": "earlier"}).ljust(1 << 20)  # larger than the other files
    audit.write_text(earlier)  # as a crash might leave it, with no newline
    with gateway(server, f"--audit-log={audit}", "--workers=2") as filling:
        for worker in workers(filling):
            worker.rlimit(psutil.RLIMIT_FSIZE, (len(earlier) + 8000, psutil.RLIM_INFINITY))
        stubs = [filling.stub() for _ in range(8)]
        calls = {
            str(n): stubs[n % 8].ScoreDass21.future(FORM, metadata=[("x-request-id", str(n))])
            for n in range(100)
        }
        answered = {name for name, call in calls.items() if not call.exception()}
        assert 20 < len(answered) < 100
        await_fault(filling, "audit_log", "audit log cannot be written")
        for worker in workers(filling):
            worker.rlimit(psutil.RLIMIT_FSIZE, (psutil.RLIM_INFINITY,) * 2)
        await_ready(filling)
        stubs[0].ScoreDass21(FORM, metadata=[("x-request-id", "later")])
    gaps = [record for record in lines(audit) if record.get("method") == "AuditResumed"]
    recorded = {record["request_id"] for record in lines(audit) if record not in gaps}
    assert recorded == {"earlier", *answered, "later"}
    assert sum(gap["rows"] for gap in gaps) == 100 - len(answered)


def test_a_renamed_audit_log_is_started_anew(server, tmp_path):
    audit = tmp_path / "audit.jsonl"
    with gateway(server, f"--audit-log={audit}") as rotated:
        stub = rotated.stub()
        stub.ScoreDass21(FORM)
        old = audit.rename(tmp_path / "audit.1")
        stub.ScoreDass21(FORM)
    assert len(lines(old)) == len(lines(audit)) == 1


def test_an_unread_pipe_refuses_calls_until_it_is_read(server):
    reading, writing = os.pipe()
    with os.fdopen(reading, "rb", 0) as pipe, gateway(server, stdout=writing) as unread:
        os.close(writing)
        stub, before = unread.stub(), workers(unread)
        codes = [stub.ScoreDass21.future(FORM, timeout=5).code().name for _ in range(400)]
        assert set(codes) == {"OK", "UNAVAILABLE"}
        await_fault(unread, "audit_log", "nothing is reading it")
        records = [json.loads(line) for line in pipe.read(1 << 20).splitlines()]
        assert len(records) == codes.count("OK")
        await_ready(unread)
        stub.ScoreDass21(FORM)
        pipe.close()
        await_fault(unread, "audit_log", "its reader has gone")
        assert workers(unread) == before


def test_a_worker_without_file_descriptors_is_not_ready(server):
    with gateway(server) as crowded:
        (worker,) = workers(crowded)
        worker.rlimit(psutil.RLIMIT_NOFILE, (worker.num_fds() + 20,) * 2)
        host, _, port = crowded.target.rpartition(":")
        connected = crowded.stub()
        connected.ListModels(pb.ListModelsRequest())
        with ExitStack() as idlers:
            for _ in range(40):
                idlers.enter_context(socket.create_connection((host, port)))
            await_fault(crowded, "file_descriptors", "out of file descriptors")
            assert "forms: " in refusal(connected.Screen, pb.ScreenRequest()).message
        await_ready(crowded)
        crowded.stub().ScoreDass21(FORM, timeout=30)


@pytest.fixture
def authority(tmp_path):
    made = issue(["authority"], None)
    made.write(tmp_path, "ca", with_key=False)
    issue(["ward"], made).write(tmp_path, "ward")
    return made


def tls_options(certs):
    own = [f"--tls-cert={certs}/server.pem", f"--tls-key={certs}/server.key"]
    return [*own, f"--tls-client-ca={certs}/ca.pem", "--allowed-clients=ward"]


@pytest.mark.parametrize(("days", "said"), [(-1, "expired at"), (100, "is not valid until")])
def test_a_certificate_that_is_out_of_date_stops_the_start(authority, tmp_path, days, said):
    issue(["127.0.0.1"], authority, days).write(tmp_path, "server")
    done = mindgate("serve", "--port=0", "--triton=unix:none", *tls_options(tmp_path))
    assert done.returncode == 1
    assert f"server.pem {said}" in done.stderr


def test_a_certificate_is_served_only_while_it_is_in_date(server, authority, tmp_path):
    def renew(lasting):
        identity = issue(["127.0.0.1"], authority, lasting / timedelta(days=1))
        identity.write(tmp_path, "server")
        return identity.certificate.not_valid_after_utc.timestamp()

    def expiry():
        file = str(tmp_path / "server.pem")
        return guarded.metric(EXPIRY, file=file)

    def call():
        return stub_as(guarded, tmp_path, "ward").ScoreDass21.future(FORM).code().name

    end = renew(timedelta(days=30))
    with gateway(server, *tls_options(tmp_path)) as guarded:
        renew(timedelta(days=-1))
        wait_until(lambda: guarded.has_logged("stay in use", "expired at"), 10)
        assert (call(), expiry()) == ("OK", end)

        end = renew(timedelta(seconds=4))
        wait_until(lambda: expiry() == end, 10)
        await_fault(guarded, "certificate", "server.pem expired at")
        assert time.time() > end
        renew(timedelta(days=30))
        await_ready(guarded)
        assert call() == "OK"


def test_one_authority_that_expires_among_others_is_logged_and_alerted_on(
    server, authority, tmp_path
):
    issue(["127.0.0.1"], authority).write(tmp_path, "server")
    (issuing := issue(["issuing"], None, days=-1)).write(tmp_path, "issuing")
    with (tmp_path / "ca.pem").open("ab") as bundle:
        bundle.write((tmp_path / "issuing.pem").read_bytes())
    with gateway(server, *tls_options(tmp_path)) as guarded:
        assert guarded.has_logged("CN=issuing", "ca.pem expired at")
        end = guarded.metric(EXPIRY, file=str(tmp_path / "ca.pem"))
        assert end == issuing.certificate.not_valid_after_utc.timestamp()
        assert guarded.get("/readyz")[0] == 200


def test_certificates_that_notepad_saved_serve_and_call(server, authority, tmp_path):
    issue(["127.0.0.1"], authority).write(tmp_path, "server")
    for path in tmp_path.iterdir():
        path.write_bytes(codecs.BOM_UTF8 + path.read_bytes().replace(b"\n", b"\r\n"))
    files = {"ca": "ca.pem", "cert": "ward.pem", "key": "ward.key"}
    with (
        gateway(server, *tls_options(tmp_path)) as guarded,
        Client(guarded.target, **{key: tmp_path / name for key, name in files.items()}) as client,
    ):
        assert client.score_dass21([1] * 21).stress.score == 14


def test_one_frozen_worker_of_two_is_a_fault_and_is_counted(server):
    with gateway(server, "--workers=2") as halved:
        (frozen := workers(halved)[0]).suspend()
        try:
            wait_until(lambda: halved.get("/readyz") == (503, "not ready: no_worker\n"), 10)
        finally:
            frozen.kill()
        wait_until(lambda: halved.metric("mindgate_worker_restarts_total") == 1, 10)
        await_ready(halved)


def test_a_killed_gateway_leaves_no_files_and_nor_does_a_killed_container(server, tmp_path):
    def left():
        return list(tmp_path.glob("mindgate-*"))

    variables = {"TMPDIR": str(tmp_path)}
    with gateway(server, env=variables) as killed:
        everything = [psutil.Process(killed.process.pid), *killed.processes()]
        for blow in (psutil.Process.suspend, psutil.Process.kill):
            for process in everything:
                blow(process)
    (stale,) = left()
    with gateway(server, env=variables) as killed:
        (fresh,) = left()
        assert fresh != stale
        killed.process.kill()
        wait_until(lambda: not left(), 10)
