"""The gateway and export images, on a stand-in base, run as the compose file says.

Triton's own image needs NVIDIA's registry, so the embedded Triton's binary takes its place.
"""

import json
import os
import re
import subprocess

import psutil
import pytest

from tests.deploy.containers import built_stack
from tests.deploy.files import SERVICES, triton_options
from tests.faults.tritons import triton_process
from tests.support import INTERVIEW, wait_until

pytestmark = pytest.mark.images
CALL = f"""
import sys
from mindgate.client import Client

identity = {{"cert": "/certs/client.pem", "key": "/certs/client.key"}} if sys.argv[1:] else {{}}
with Client("localhost:50051", ca="/certs/ca.pem", retry=False, **identity) as client:
    text = client.assess_text({INTERVIEW})
    form = client.score_dass21([1] * 21)
    print(text.phq9 is not None, form.depression.score)
"""


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    with built_stack(tmp_path_factory.mktemp("images")) as built:
        yield built


def packages(stack, image):
    listed = stack.run(image, "pip", "list", "--format=json").stdout
    size = subprocess.check_output(["du", "-sm", stack.files(image)], text=True).split()[0]
    print(f"The {image} image holds {size} MiB.")
    return {package["name"].lower().replace("_", "-") for package in json.loads(listed)}


def test_the_gateway_image_has_no_framework(stack):
    assert not packages(stack, "gateway") & {"torch", "tensorflow-cpu", "keras"}


@pytest.mark.skipif(not os.environ.get("TORCH_INDEX"), reason="TORCH_INDEX names no CPU build.")
def test_the_export_image_has_no_cuda(stack):
    names = packages(stack, "export")
    assert "torch" in names
    assert not [name for name in names if re.match("nvidia-|cuda-|triton$", name)]


def test_the_stack_serves_as_user_1000_with_mutual_tls_on_both_hops(stack):
    for service in ("certs", "export", "certs", "export"):  # as two `up`s do
        done = stack.run(service)
        assert done.returncode == 0, done.stderr
    (version,) = stack.volumes.glob("models/text_bert/[0-9]*")
    assert version.stat().st_uid == 1000

    health_check = SERVICES["gateway"]["healthcheck"]["test"][1:]
    with (
        triton_process(*triton_options(stack.volumes), prefix=stack.in_network),
        stack.running("gateway") as container,
    ):

        def is_healthy():
            assert container.poll() is None
            return stack.run("gateway", *health_check).returncode == 0

        wait_until(is_healthy, 300)
        called = stack.run("gateway", "python", "-c", CALL, "with a certificate")
        assert called.stdout == "True 14\n", called.stderr
        assert "MindgateError" in stack.run("gateway", "python", "-c", CALL).stderr

        processes = psutil.Process(container.pid).children(recursive=True)
        (server,) = (each for each in processes if each.name() == "mindgate")
        assert set(server.uids()) == set(server.gids()) == {1000}
        server.terminate()
        assert container.wait(30) == 0
    audit = (stack.volumes / "audit/audit.jsonl").read_text().splitlines()
    assert [json.loads(line)["caller"] for line in audit] == ["mindgate-dev-client"] * 2

    # buildah cannot make the root read-only, as compose does. Nothing was written to it.
    for image in ("gateway", "export"):
        find = ["find", stack.files(image), "-mindepth", "2", "-uid", "1000"]
        assert subprocess.check_output(find, text=True) == ""
