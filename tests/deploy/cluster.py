"""A real Kubernetes control plane on loopback. It has no node, so pods are admitted but not run."""

import json
import os
import secrets
import subprocess
from contextlib import ExitStack, contextmanager

from tests.faults.tritons import free_port
from tests.support import mindgate, wait_until

CONTROLLERS = "deployment,replicaset,serviceaccount,garbagecollector"


class Cluster:
    def __init__(self, kubeconfig):
        caches = {"KUBECACHEDIR": "kubectl-cache", "HELM_CACHE_HOME": "helm-cache"}
        self._environment = os.environ | {"KUBECONFIG": str(kubeconfig)}
        self._environment |= {name: str(kubeconfig.with_name(to)) for name, to in caches.items()}

    def attempt(self, *command, manifest=None):
        return subprocess.run(
            [*map(str, command)],
            input=json.dumps(manifest) if manifest else "",
            env=self._environment,
            capture_output=True,
            text=True,
        )

    def run(self, *command, manifest=None):
        """It must succeed, and with no warning."""
        done = self.attempt(*command, manifest=manifest)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    def get(self, kinds, *options):
        return json.loads(self.run("kubectl", "get", kinds, "--output=json", *options))["items"]


@contextmanager
def running_cluster(folder):
    assert mindgate("certs", folder).returncode == 0
    etcd, peer = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
    port, token, kubeconfig = free_port(), secrets.token_hex(), folder / "kubeconfig"
    (folder / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n")
    server = {"server": f"https://127.0.0.1:{port}", "certificate-authority": "ca.pem"}
    config = {
        "clusters": [{"name": "test", "cluster": server}],
        "users": [{"name": "admin", "user": {"token": token}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "admin"}}],
        "current-context": "test",
    }
    kubeconfig.touch(0o600)
    kubeconfig.write_text(json.dumps(config))
    cluster = Cluster(kubeconfig)
    with ExitStack() as stack:

        def start(*command):
            process = stack.enter_context(subprocess.Popen(command, cwd=folder))
            stack.callback(process.kill)
            return process

        start(
            *("etcd", "--data-dir=etcd", f"--initial-cluster=default={peer}"),
            *(f"--listen-client-urls={etcd}", f"--advertise-client-urls={etcd}"),
            *(f"--listen-peer-urls={peer}", f"--initial-advertise-peer-urls={peer}"),
        )
        api = start(
            *("kube-apiserver", f"--etcd-servers={etcd}", f"--secure-port={port}"),
            *("--bind-address=127.0.0.1", "--advertise-address=127.0.0.1"),
            "--endpoint-reconciler-type=none",  # which would refuse a loopback address
            *("--tls-cert-file=server.pem", "--tls-private-key-file=server.key"),
            *("--token-auth-file=tokens.csv", "--authorization-mode=RBAC"),
            "--service-account-issuer=test",
            "--service-account-key-file=client.pem",
            "--service-account-signing-key-file=client.key",
            "--service-cluster-ip-range=203.0.113.0/24",  # only given to Services, and never called
        )

        def is_ready():
            assert api.poll() is None
            return cluster.attempt("kubectl", "get", "--raw=/readyz").returncode == 0

        wait_until(is_ready, 180)
        start(
            *("kube-controller-manager", f"--kubeconfig={kubeconfig}", "--secure-port=0"),
            *("--leader-elect=false", f"--controllers={CONTROLLERS}"),
        )
        yield cluster
