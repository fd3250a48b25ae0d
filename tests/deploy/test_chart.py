import subprocess
from pathlib import Path

import pytest
import yaml

from mindgate.models.text import TEXT
from mindgate.process.settings import DEFAULT_ADMIN_PORT
from tests.deploy.files import (
    CHART,
    MESH,
    PROJECT,
    SERVICES,
    TLS,
    TRITON_ENTRYPOINT,
    environment,
    flags,
    probe_command,
    settings_from,
)

pytestmark = pytest.mark.slow


def helm(*words, values):
    values = f"--set=images.registry=registry.example,{values}"
    return subprocess.run(["helm", *words, CHART, values], capture_output=True, text=True)


def render(values):
    done = helm("template", "site", values=values)
    assert done.returncode == 0, done.stderr
    objects = filter(None, yaml.safe_load_all(done.stdout))
    return {(o["kind"], o["metadata"].get("name")): o.get("spec") or o["data"] for o in objects}


@pytest.fixture(scope="module", params=[TLS, MESH], ids=["tls", "mesh"])
def chart(request):
    assert helm("lint", "--strict", values=request.param).returncode == 0
    return render(request.param)


def pod(chart, component):
    return chart["Deployment", f"site-{component}"]["template"]["spec"]


def ports(container):
    return {port["name"]: port["containerPort"] for port in container["ports"]}


@pytest.mark.parametrize("values", ["", "tls.gatewaySecret=outer", f"{TLS},tls.trustMesh=true"])
def test_it_refuses_to_render_without_one_clear_choice_of_security(values):
    done = helm("template", "site", values=values)
    assert done.returncode == 1
    assert "tls.trustMesh" in done.stderr


def test_the_gateway_accepts_its_settings_and_is_probed_on_its_ports(chart):
    [gateway] = pod(chart, "gateway")["containers"]
    settings = settings_from(environment(gateway))
    assert gateway["image"] == f"registry.example/mindgate-gateway:{PROJECT['project']['version']}"
    assert ports(gateway) == {"grpc": settings.port, "admin": DEFAULT_ADMIN_PORT}
    assert settings.host == settings.admin_host == "0.0.0.0"
    assert settings.trust_mesh or (settings.identities == {"his", "emr"} and settings.triton_cert)
    assert gateway["readinessProbe"]["httpGet"] == {"path": "/readyz/gateway", "port": "admin"}
    assert gateway["livenessProbe"]["httpGet"] == {"path": "/healthz", "port": "admin"}
    pause = int(gateway["lifecycle"]["preStop"]["exec"]["command"][1])
    assert pod(chart, "gateway")["terminationGracePeriodSeconds"] > pause + settings.drain_seconds


def test_a_config_map_gives_the_gateway_a_sites_questionnaires():
    gateway = pod(render(f"{TLS},gateway.instrumentsConfigMap=forms"), "gateway")
    [container] = gateway["containers"]
    folder = str(settings_from(environment(container)).instruments)
    [mount] = (each for each in container["volumeMounts"] if each["mountPath"] == folder)
    assert {"name": mount["name"], "configMap": {"name": "forms"}} in gateway["volumes"]


def test_triton_is_found_by_a_headless_service_and_run_as_compose_runs_it(chart):
    [gateway], [triton] = (pod(chart, name)["containers"] for name in ("gateway", "triton"))
    [export] = pod(chart, "triton")["initContainers"]
    settings, port = settings_from(environment(gateway)), flags(TRITON_ENTRYPOINT)["--grpc-port"]
    assert settings.tritons == [f"site-triton:{port}"]
    assert ports(triton) == {"grpc": int(port)}
    assert chart["Service", "site-triton"]["clusterIP"] == "None"
    tls_flags = flags(SERVICES["triton"]["command"]) if settings.triton_ca else {}
    assert flags(triton["args"] or []).keys() == tls_flags.keys()
    for probe, question in {"startup": "started", "readiness": "ready", "liveness": "live"}.items():
        assert triton[f"{probe}Probe"]["exec"]["command"] == probe_command(question)
    assert triton["resources"]["limits"]["nvidia.com/gpu"] == 1
    assert {"name": "models", "mountPath": "/models", "readOnly": True} in triton["volumeMounts"]
    assert export["args"] == SERVICES["export"]["command"]
    assert environment(export) == SERVICES["export"]["environment"]


@pytest.mark.parametrize("component", ["gateway", "triton"])
def test_containers_are_confined_and_every_path_is_on_a_volume(chart, component):
    spec = pod(chart, component)
    assert spec["securityContext"]["runAsNonRoot"]
    assert spec["securityContext"]["fsGroupChangePolicy"] == "OnRootMismatch"
    assert spec["enableServiceLinks"] is False
    for container in spec["containers"] + spec.get("initContainers", []):
        assert container["securityContext"]["readOnlyRootFilesystem"]
        mounts = {mount["mountPath"]: mount["name"] for mount in container["volumeMounts"]}
        assert set(mounts.values()) <= {volume["name"] for volume in spec["volumes"]}
        values = [*environment(container).values(), *flags(container["args"] or []).values()]
        for path in ("/tmp", *(value for value in values if value.startswith("/"))):
            assert path in mounts or path.rpartition("/")[0] in mounts


@pytest.mark.parametrize("component", ["gateway", "triton"])
def test_everything_selects_its_own_pods(chart, component):
    name = f"site-{component}"
    labels = chart["Deployment", name]["template"]["metadata"]["labels"]
    assert labels["app.kubernetes.io/component"] == component
    assert chart["Service", name]["selector"] == labels
    assert chart["Deployment", name]["selector"]["matchLabels"] == labels
    assert chart["PodDisruptionBudget", name]["selector"]["matchLabels"] == labels
    assert chart["NetworkPolicy", name]["podSelector"]["matchLabels"] == labels
    assert chart["HorizontalPodAutoscaler", name]["scaleTargetRef"]["name"] == name


def test_gateways_can_check_the_files_on_a_shared_claim():
    gateway = pod(render(MESH), "gateway")
    assert settings_from(environment(gateway["containers"][0])).triton_repository == Path("/models")
    assert {"name": "models", "persistentVolumeClaim": {"claimName": "shared"}} in gateway[
        "volumes"
    ]


def test_only_the_gateway_may_reach_triton(chart):
    gateway = {"podSelector": chart["Deployment", "site-gateway"]["selector"]}
    rule = {"ports": [{"port": "grpc"}], "from": [gateway]}
    assert chart["NetworkPolicy", "site-triton"]["ingress"] == [rule]


def test_triton_scales_on_a_metric_that_the_gateway_has(chart, server):
    [external] = chart["HorizontalPodAutoscaler", "site-triton"]["metrics"]
    metric = external["external"]["metric"]
    assert metric["selector"]["matchLabels"]["model"] == TEXT.name
    assert f'{metric["name"]}{{model="{TEXT.name}"}}' in server.get("/metrics")[1]


def test_monitoring_carries_the_alert_rules_and_the_dashboard():
    rules = yaml.safe_load((CHART / "alerts.yml").read_text())
    assert render(MESH)["PrometheusRule", "site"] == rules
    assert render(MESH)["ConfigMap", "site-dashboard"] == {
        "mindgate.json": (CHART / "dashboard.json").read_text()
    }


def test_a_job_runs_a_command_once_on_the_shared_repository():
    job = render(f"{MESH},models.job={{compare,1,2}}")["Job", None]
    [container] = job["template"]["spec"]["containers"]
    assert (container["args"], job["backoffLimit"]) == (["compare", "1", "2"], 0)
    assert {"name": "models", "mountPath": "/models"} in container["volumeMounts"]
    assert environment(container)["MINDGATE_REPOSITORY"] == "/models"
    assert "models.claim" in helm("template", values=f"{TLS},models.job={{promote}}").stderr


def test_a_large_number_reaches_the_gateway_as_written(tmp_path):
    (tmp_path / "v.yaml").write_text("gateway: {env: {MINDGATE_MAX_QUEUED_CHARACTERS: 1000000}}")
    done = helm("template", "site", f"--values={tmp_path}/v.yaml", values=TLS)
    assert 'MINDGATE_MAX_QUEUED_CHARACTERS, value: "1000000"' in done.stdout


def test_one_value_opens_the_http_port_all_the_way():
    chart = render(f"{TLS},gateway.httpPort=8443")
    [gateway] = pod(chart, "gateway")["containers"]
    assert settings_from(environment(gateway)).http_port == ports(gateway)["http"] == 8443
    served = {"name": "http", "port": 8443, "targetPort": "http", "appProtocol": "tcp"}
    assert served in chart["Service", "site-gateway"]["ports"]
    assert {"ports": [{"port": "http"}]} in chart["NetworkPolicy", "site-gateway"]["ingress"]


def test_a_variable_of_the_sites_replaces_the_charts_own_and_the_ports_follow():
    given = {"ADMIN_HOST": "::", "PORT": 7000, "ADMIN_PORT": 7001, "HTTP_PORT": 7002}
    values = ",".join(f"gateway.env.MINDGATE_{name}={value}" for name, value in given.items())
    [gateway] = pod(render(f"{TLS},gateway.httpPort=8443,{values}"), "gateway")["containers"]
    assert len(gateway["env"]) == len(environment(gateway))
    assert settings_from(environment(gateway)).admin_host == "::"
    assert ports(gateway) == {"grpc": 7000, "admin": 7001, "http": 7002}
