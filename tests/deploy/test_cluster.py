"""The chart on a real API server, in a namespace that enforces restricted pod security."""

import pytest

from tests.deploy.cluster import running_cluster
from tests.deploy.files import CHART, MESH, TLS, environment, settings_from
from tests.support import wait_until

pytestmark = pytest.mark.slow
KINDS = "deployments,replicasets,pods,services,hpa,pdb,networkpolicies,podmonitors,prometheusrules"
NAMESPACE = "--namespace=clinic"


def operator_kind(kind):
    """Stands in for one of the Prometheus Operator's definitions, and takes any content."""
    plural, schema = f"{kind.lower()}s", {"x-kubernetes-preserve-unknown-fields": True}
    version = {"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": schema}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.monitoring.coreos.com"},
        "spec": {
            "group": "monitoring.coreos.com",
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [version],
        },
    }


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with running_cluster(tmp_path_factory.mktemp("cluster")) as started:
        labels = [f"pod-security.kubernetes.io/{mode}=restricted" for mode in ("enforce", "warn")]
        started.run("kubectl", "create", "namespace", "clinic")
        started.run("kubectl", "label", "namespace", "clinic", *labels)
        for kind in ("PodMonitor", "PrometheusRule"):
            started.run("kubectl", "create", "--filename=-", manifest=operator_kind(kind))
        wait_until(lambda: started.get("serviceaccounts", NAMESPACE))
        yield started


def deploy(cluster, verb, tag, values):
    """Gives the gateway's container, once a pod of each component has been admitted."""
    images = f"images.registry=registry.example,images.tag={tag}"
    cluster.run("helm", verb, "site", CHART, NAMESPACE, f"--set={images},{values}")

    def admitted():
        containers = [pod["spec"]["containers"][0] for pod in cluster.get("pods", NAMESPACE)]
        return {each["name"]: each for each in containers if each["image"].endswith(f":{tag}")}

    wait_until(lambda: admitted().keys() == {"gateway", "triton"})
    return admitted()["gateway"]


def test_the_namespace_refuses_a_pod_that_is_not_confined(cluster):
    refused = cluster.attempt("kubectl", "run", "loose", "--image=registry.example/a", NAMESPACE)
    assert 'violates PodSecurity "restricted' in refused.stderr


@pytest.mark.parametrize(("before", "after"), [(TLS, MESH), (MESH, TLS)], ids=["to mesh", "to tls"])
def test_it_installs_upgrades_and_uninstalls(cluster, before, after):
    repeated = "gateway.env.MINDGATE_TRITON=elsewhere:8001"
    gateway = deploy(cluster, "install", "old", f"{before},{repeated}")
    assert settings_from(environment(gateway)).tritons == ["elsewhere:8001"]

    gateway = deploy(cluster, "upgrade", "new", f"{after},gateway.httpPort=8443")
    settings = settings_from(environment(gateway))
    assert (settings.tritons, settings.http_port) == (["site-triton:8001"], 8443)
    assert settings.trust_mesh == (after == MESH) == bool(cluster.get("podmonitors", NAMESPACE))

    cluster.run("helm", "uninstall", "site", NAMESPACE)
    wait_until(lambda: not cluster.get(KINDS, NAMESPACE))
