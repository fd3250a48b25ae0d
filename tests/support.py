"""Starts real servers for tests, and holds the invented input that tests share."""

import json
import os
import subprocess
import sys
import tempfile
import time
import urllib.error
import urllib.request
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import grpc
import psutil
import pytest
from google.rpc import code_pb2, error_details_pb2
from grpc_status import rpc_status
from prometheus_client.parser import text_string_to_metric_families

from mindgate.v1 import screening_pb2 as pb
from mindgate.v1.screening_pb2_grpc import ScreeningServiceStub

MINDGATE = str(Path(sys.executable).with_name("mindgate"))
# A Triton for the `server` fixture to use, instead of an embedded one.
EXTERNAL_TRITON = os.environ.get("MINDGATE_TEST_TRITON")
INTERVIEW = [
    "这两个礼拜排练话剧，每天回到家天都黑透了，不过挺充实。",
    "躺下要翻来覆去好一阵，偶尔失眠，第二天头疼。",
    "饭量跟往常差不多，最爱吃校门口那家的馄饨。",
    "快期末了，怕地理拖后腿，想起来就有些发慌。",
    "有心事会写在本子上，或者讲给隔壁班的发小听。",
    "爸妈开早点铺，凌晨就出门，我们说话的机会不多。",
    "放了寒假想去看雪，再把那套科幻小说读完。",
]
FORM = pb.ScoreDass21Request(answers=dict.fromkeys(range(1, 22), 1))
PERSON = pb.AssessTextRequest(answers=INTERVIEW)
SITTING = pb.ScreenRequest(forms=[pb.Form(instrument="dass21", answers=FORM.answers)])
REQUESTS = {
    "Screen": SITTING,
    "BatchScreen": pb.BatchScreenRequest(requests=[SITTING] * 2),
    "ListInstruments": pb.ListInstrumentsRequest(),
    "ScoreDass21": FORM,
    "BatchScoreDass21": pb.BatchScoreDass21Request(requests=[FORM] * 2),
    "AssessText": PERSON,
    "BatchAssessText": pb.BatchAssessTextRequest(requests=[PERSON]),
    "ListModels": pb.ListModelsRequest(),
}


def mindgate(*arguments, **options):
    command = [MINDGATE, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=600, **options)


@cache
def _exported():
    folder = tempfile.TemporaryDirectory(prefix="mindgate-test-")
    # Naming a repository skips the export, which helps when running a few tests again and again.
    path = Path(os.environ.get("MINDGATE_TEST_REPOSITORY", folder.name))
    done = mindgate("export", "--if-needed", "--repository", path)
    assert done.returncode == 0, done.stderr
    return path, folder


def exported_repository():
    """The shipped weights, exported once for the whole run. Copy it before changing it."""
    return _exported()[0]


def refusal(method, request, **options):
    """The google.rpc.Status with which a call fails."""
    with pytest.raises(grpc.RpcError) as raised:
        method(request, **options)
    return rpc_status.from_call(raised.value)


def violation(status):
    assert status.code == code_pb2.INVALID_ARGUMENT
    (only,) = error_details_pb2.BadRequest.FromString(status.details[0].value).field_violations
    return only


def findings(status):
    """An error's UrgentFindings, if it has any."""
    urgent = pb.UrgentFindings()
    return urgent if any(detail.Unpack(urgent) for detail in status.details) else None


def steps(work):
    """The lines of Python that `work` runs. Unlike its time, this is the same on any machine."""
    count = 0

    def trace(frame, event, argument):
        nonlocal count
        count += 1
        return trace

    earlier = sys.gettrace()
    sys.settrace(trace)
    try:
        work()
    finally:
        sys.settrace(earlier)
    return count


def wait_until(condition, seconds=60):
    give_up = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < give_up, f"still not so after {seconds} s"
        time.sleep(0.05)
    return result


@dataclass
class Server:
    process: subprocess.Popen
    output: Path  # stdout and stderr: logs and audit records
    target: str = ""
    admin: str = ""
    http: str = ""  # HOST:PORT, if it was started with --http-port

    def channel(self):
        options = [("grpc.use_local_subchannel_pool", 1), ("grpc.enable_http_proxy", 0)]
        return grpc.insecure_channel(self.target, options)

    def stub(self):
        return ScreeningServiceStub(self.channel())

    def records(self):
        lines = self.output.read_text().splitlines(keepends=True)
        return [json.loads(line) for line in lines if line[0] == "{" and line[-1] == "\n"]

    def has_logged(self, *parts):
        messages = (record.get("message", "") for record in self.records())
        return any(all(part in message for part in parts) for message in messages)

    def get(self, path):
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with opener.open(f"http://{self.admin}{path}", timeout=10) as response:
                return response.status, response.read().decode()
        except urllib.error.HTTPError as error:
            return error.code, error.read().decode()

    def metric(self, name, **labels):
        """The sum of the samples that have these labels."""
        families = text_string_to_metric_families(self.get("/metrics")[1])
        samples = (sample for family in families for sample in family.samples)
        return sum(
            s.value for s in samples if s.name == name and labels.items() <= s.labels.items()
        )

    def processes(self, containing=""):
        children = psutil.Process(self.process.pid).children(recursive=True)
        found = []
        for child in children:
            with suppress(psutil.NoSuchProcess):
                if containing in " ".join(child.cmdline()):
                    found.append(child)
        return found

    @property
    def triton(self):
        """Its Triton's address, which a further gateway can share to start quickly."""
        if EXTERNAL_TRITON:
            return EXTERNAL_TRITON
        (process,) = self.processes("bin/tritonserver")
        options = dict(word.split("=", 1) for word in process.cmdline() if "=" in word)
        return f"{options['--grpc-address']}:{options['--grpc-port']}"

    @property
    def triton_home(self):
        return Path(self.triton.removeprefix("unix:")).parent


@contextmanager
def running_server(*options, env=None, stdout=None):
    """A real `mindgate serve` on free loopback ports. Later options override earlier ones."""
    command = [MINDGATE, "serve", "--port=0", "--admin-port=0"]
    command += [f"--repository={exported_repository()}", *map(str, options)]
    with tempfile.NamedTemporaryFile("a") as output:
        environment = os.environ | (env or {})
        process = subprocess.Popen(command, stdout=stdout or output, stderr=output, env=environment)
        server = Server(process, Path(output.name))

        def announcement():
            assert process.poll() is None, server.output.read_text()
            return next((record for record in server.records() if "address" in record), None)

        try:
            ready = wait_until(announcement, 240)
            server.target, server.admin = ready["address"], ready["admin"]
            server.http = ready.get("http", "")
            yield server
        finally:
            process.terminate()
            process.wait(60)
