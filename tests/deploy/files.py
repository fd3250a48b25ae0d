"""The deployment files, parsed."""

import json
import re
import tomllib
from pathlib import Path

import yaml

from mindgate.core.variables import variable
from mindgate.process.settings import Settings

ROOT = Path(__file__).parents[2]
CHART = ROOT / "deploy/helm/mindgate"
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
TRITON_DOCKERFILE = (ROOT / "deploy/triton.Dockerfile").read_text()
TRITON_ENTRYPOINT = json.loads(TRITON_DOCKERFILE.partition("ENTRYPOINT")[2].replace("\\\n", ""))
# With every ${VARIABLE:-default} at its default.
COMPOSE = yaml.safe_load(
    re.sub(r"\$\{\w+:-(.*?)\}", r"\1", (ROOT / "docker-compose.yml").read_text())
)
SERVICES = COMPOSE["services"]
# Values for the chart.
TLS = "tls.gatewaySecret=outer,tls.tritonSecret=inner,tls.allowedClients={his,emr}"
MESH = "tls.trustMesh=true,models.claim=shared,monitoring.enabled=true"


def environment(container):
    return {each["name"]: each["value"] for each in container.get("env", [])}


def in_volumes(folder, text):
    """With each path on one of the compose file's volumes moved into this folder."""
    return re.sub(r"(?<!\w)/(audit|certs|models)\b", rf"{folder}/\1", text)


def triton_options(volumes):
    words = TRITON_ENTRYPOINT[1:] + SERVICES["triton"]["command"]
    return [in_volumes(volumes, word) for word in words]


def flags(words):
    return dict(word.partition("=")[::2] for word in words if word.startswith("--"))


def settings_from(environment):
    """Fails on a variable that `serve` does not read, and on settings that it would refuse."""
    fields = {variable(name): name for name in Settings.model_fields}
    return Settings(**{fields[name]: value for name, value in environment.items()})


def probe_command(question):
    """As the Triton image lays it out."""
    folder = re.search(r"COPY deploy/triton_probe.py (\S+)", TRITON_DOCKERFILE)[1]
    options = flags(TRITON_ENTRYPOINT)
    script = f"{folder}triton_probe.py"
    return ["python3", script, question, options["--http-port"]]
