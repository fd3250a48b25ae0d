import os
import re
import runpy
import shutil
import subprocess

import pytest
import yaml

from mindgate.models.served import SPECS
from mindgate.process.devcerts import CLIENT
from mindgate.process.settings import DEFAULT_ADMIN_PORT
from tests.deploy.files import (
    COMPOSE,
    PROJECT,
    ROOT,
    SERVICES,
    TRITON_DOCKERFILE,
    TRITON_ENTRYPOINT,
    flags,
    probe_command,
    settings_from,
)

DOCKERFILE = (ROOT / "deploy/Dockerfile").read_text()
GATEWAY, TRITON = SERVICES["gateway"], SERVICES["triton"]


def test_the_gateway_demands_mutual_tls_on_the_only_published_port():
    settings = settings_from(GATEWAY["environment"])
    assert settings.identities == {CLIENT}
    published = [port for service in SERVICES.values() for port in service.get("ports", [])]
    assert published == GATEWAY["ports"] == [f"127.0.0.1:{settings.port}:{settings.port}"]
    assert f"EXPOSE {settings.port} {DEFAULT_ADMIN_PORT}" in DOCKERFILE
    assert f":{DEFAULT_ADMIN_PORT}/readyz" in GATEWAY["healthcheck"]["test"][-1]
    assert int(GATEWAY["stop_grace_period"].rstrip("s")) > settings.drain_seconds


def test_the_audit_log_outlasts_its_container():
    folder = settings_from(GATEWAY["environment"]).audit_log.parent
    assert f"audit:{folder}" in GATEWAY["volumes"]
    assert re.search(rf"install -d -o 1000 .* {folder}\b", DOCKERFILE)


def test_only_the_gateway_reaches_triton_by_a_name_in_its_certificate():
    port = flags(TRITON_ENTRYPOINT)["--grpc-port"]
    assert settings_from(GATEWAY["environment"]).tritons == [f"triton:{port}"]
    assert "--name triton" in SERVICES["certs"]["command"][0]
    [network] = TRITON["networks"]
    assert COMPOSE["networks"][network]["internal"]
    members = {name for name, each in SERVICES.items() if network in each.get("networks", [])}
    assert members == {"gateway", "triton"}


def test_triton_has_a_gpu_and_reads_what_the_export_writes():
    repository = flags(TRITON_ENTRYPOINT)["--model-repository"]
    assert SERVICES["export"]["environment"]["MINDGATE_REPOSITORY"] == repository
    assert SERVICES["export"]["volumes"] == [f"models:{repository}"]
    assert f"models:{repository}:ro" in TRITON["volumes"]
    assert f"models:{GATEWAY['environment']['MINDGATE_TRITON_REPOSITORY']}:ro" in GATEWAY["volumes"]
    assert TRITON["deploy"]["resources"]["reservations"]["devices"][0]["capabilities"] == ["gpu"]
    assert TRITON["healthcheck"]["test"] == ["CMD", *probe_command("live")]
    assert GATEWAY["depends_on"] == {"triton": {"condition": "service_started"}}


@pytest.mark.parametrize("name", SERVICES)
def test_each_service_is_confined_and_built_from_a_stage_that_exists(name):
    service = SERVICES[name]
    assert (service["user"], service["read_only"], service["cap_drop"]) == (
        "1000:1000",
        True,
        ["ALL"],
    )
    dockerfile = (ROOT / service["build"]["dockerfile"]).read_text()
    if target := service["build"].get("target"):
        assert f" AS {target}\n" in dockerfile
        assert f"'/src[{target}]'" in dockerfile
        assert target in PROJECT["project"]["optional-dependencies"]


def test_the_probe_asks_for_every_model():
    assert runpy.run_path(ROOT / "deploy/triton_probe.py")["MODELS"] == tuple(SPECS)


def test_triton_gets_the_tensorflow_and_numpy_that_export_uses():
    extras = PROJECT["project"]["optional-dependencies"]
    for package, version in re.findall(r"'(\w+)\S*==(\S+)'", TRITON_DOCKERFILE):
        name = package.replace("tensorflow", "tensorflow-cpu")
        assert f"{name}=={version}" in extras["export"] + extras["gateway"]
    assert "tensorflow[and-cuda]==" in TRITON_DOCKERFILE


def test_the_gpu_image_lets_each_framework_use_the_gpu_well():
    variables = dict(
        re.findall(r"(\w+)=(\S+)", " ".join(re.findall("ENV (.*)", TRITON_DOCKERFILE)))
    )
    assert variables["LD_LIBRARY_PATH"].endswith(":/opt/tensorflow/nvidia/cusolver/lib")
    assert int(variables["TF_CPP_MIN_LOG_LEVEL"]) <= 1  # so that warnings show
    assert variables["TORCH_CUDNN_SDPA_DEPRIORITIZED"] == "1"


def test_the_gpu_image_has_all_of_mindgate_that_its_backend_imports(tmp_path):
    for source, folder in re.findall(r"^COPY (\S+) /(\S+)", TRITON_DOCKERFILE, re.MULTILINE):
        (tmp_path / folder).mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / source, tmp_path / folder)
    assert re.search(r"PYTHONPATH=\S+:/opt/mindgate\s", TRITON_DOCKERFILE)
    code = "".join(path.read_text() for path in tmp_path.rglob("*.py"))
    modules = re.findall(r"^from (mindgate\S+)", code, re.MULTILINE)
    assert modules
    for module in modules:
        assert (tmp_path / "opt/mindgate" / f"{module.replace('.', '/')}.py").exists()


def test_the_images_download_no_model():
    assert not re.search("bert|hugging|HF_", DOCKERFILE, re.IGNORECASE)


def test_the_build_context_holds_all_that_the_images_need():
    allowed = re.findall(r"^!(.*)", (ROOT / ".dockerignore").read_text(), re.MULTILINE)
    packages = PROJECT["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
    copied = re.findall(r"^COPY (\S+)", TRITON_DOCKERFILE, re.MULTILINE)
    for path in (*packages, *copied, "pyproject.toml", PROJECT["project"]["readme"]):
        assert (ROOT / path).exists()
        assert path.startswith(tuple(allowed))


@pytest.mark.slow
def test_docker_compose_accepts_the_file():
    done = subprocess.run(["docker-compose", "config", "-q"], cwd=ROOT, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.slow
def test_a_third_file_mounts_a_sites_questionnaires():
    files = ["-f", "docker-compose.yml", "-f", "deploy/compose.instruments.yml"]
    env = os.environ | {"INSTRUMENTS": "./tests/core/site"}
    merged = subprocess.check_output(["docker-compose", *files, "config"], cwd=ROOT, env=env)
    gateway = yaml.safe_load(merged)["services"]["gateway"]
    mounts = {each["target"]: each for each in gateway["volumes"]}
    own = mounts[str(settings_from(gateway["environment"]).instruments)]
    assert (own["source"], own["read_only"]) == (str(ROOT / "tests/core/site"), True)
    assert "/certs" in mounts


@pytest.mark.slow
def test_a_second_file_adds_http_under_the_same_tls():
    files = ["-f", "docker-compose.yml", "-f", "deploy/compose.http.yml"]
    merged = subprocess.check_output(["docker-compose", *files, "config"], cwd=ROOT)
    gateway = yaml.safe_load(merged)["services"]["gateway"]
    settings = settings_from(gateway["environment"])
    assert settings.identities == {CLIENT}
    published = {(port["host_ip"], port["target"]) for port in gateway["ports"]}
    assert published == {("127.0.0.1", settings.port), ("127.0.0.1", settings.http_port)}
