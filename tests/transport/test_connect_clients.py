"""Connect's own clients for Node and Python, with stubs made from the protos that we ship."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from mindgate.v1 import screening_pb2 as pb
from tests.transport.calls import PHQ9

pytestmark = pytest.mark.slow

PROTOS = Path(__file__).parents[2] / "protos"
FAULTY = {"forms": [{"instrument": "phq9", "answers": {1: 7, 9: 2}}]}
SCORED, REFUSED = [pb.PRIORITY_URGENT, 9], ["forms[0].answers[1]", pb.REASON_CODE_ALERT_ITEM]
EXPECTED = {"one": SCORED, "row": SCORED, "faulty_row": REFUSED, "refusal": REFUSED, "models": 2}
FETCH = """
import ssl, sys, urllib.request
url, certs = sys.argv[1:]
context = ssl.create_default_context(cafile=f"{certs}/ca.pem")
assert context.verify_flags & ssl.VERIFY_X509_STRICT
context.load_cert_chain(f"{certs}/client.pem", f"{certs}/client.key")
print(urllib.request.urlopen(f"{url}/fhir/metadata", context=context).status)
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    made = tmp_path_factory.mktemp("clients") / "connect"
    shutil.copytree(Path(__file__).with_name("connect"), made)
    (made / "gen").mkdir()
    plugins = {"es": "node_modules/.bin", "py": "env/bin", "connectrpc": "env/bin"}
    protoc = [
        sys.executable,
        "-m",
        "grpc_tools.protoc",
        f"-I{PROTOS}",
        "--es_opt=import_extension=js",
    ]
    for name, place in plugins.items():
        protoc += [f"--plugin={place}/protoc-gen-{name}", f"--{name}_out=gen"]
    for command in (
        ["npm", "ci", "--ignore-scripts"],
        ["python3.13", "-m", "venv", "env"],
        ["env/bin/pip", "install", "--quiet", "--requirement", "requirements.txt"],
        [*protoc, *PROTOS.rglob("*.proto")],
    ):
        subprocess.run(command, cwd=made, check=True)
    return made


@pytest.fixture(autouse=True)
def _no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")


def run(folder, *command):
    given = json.dumps([PHQ9, FAULTY]).encode()
    return json.loads(subprocess.check_output(command, cwd=folder, input=given, timeout=120))


@pytest.mark.parametrize("format", ["json", "binary"])
@pytest.mark.parametrize("library", ["node", "web"])
def test_node(folder, server, library, format):
    assert run(folder, "node", "call.js", f"http://{server.http}", library, format) == EXPECTED


@pytest.mark.parametrize("format", ["json", "binary"])
def test_python(folder, server, format):
    assert run(folder, "env/bin/python", "call.py", f"http://{server.http}", format) == EXPECTED


def test_each_takes_the_development_certificates(folder, tls_server):
    url, certs = f"https://{tls_server.http}", tls_server.certs
    assert run(folder, "node", "call.js", url, "node", "binary", certs) == EXPECTED
    assert run(folder, "env/bin/python", "call.py", url, "binary", certs) == EXPECTED
    assert run(folder, "env/bin/python", "-c", FETCH, url, certs) == 200
