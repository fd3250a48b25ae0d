"""Builds the compose file's images with buildah, and runs its services without a daemon."""

import os
import signal
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.deploy.files import ROOT, SERVICES

BASE = "localhost/stand-in"


class Stack:
    def __init__(self, folder, network):
        self.volumes = folder / "volumes"
        self.in_network = ["nsenter", f"--net=/run/netns/{network}"]
        self._folder = folder
        self._containers = {}
        # A store of its own, with the driver and isolation that need least from the kernel.
        (folder / "storage.conf").write_text(
            f'[storage]\ndriver = "vfs"\ngraphroot = "{folder}/store"\nrunroot = "{folder}/run"\n'
        )
        self._environment = os.environ | {
            "CONTAINERS_STORAGE_CONF": str(folder / "storage.conf"),
            "BUILDAH_ISOLATION": "chroot",
        }

    def build(self):
        self._output(ROOT / "scripts/stand-in-base", BASE)
        for target in ("gateway", "export"):
            build = SERVICES[target]["build"]
            given = [name for name in build.get("args", []) if name in os.environ]
            self._output(
                *("buildah", "build", "--pull-never", f"--tag={target}", f"--target={target}"),
                *(f"--build-arg={name}={os.environ[name]}" for name in given),
                *(f"--build-arg=BASE={BASE}", f"--file={build['dockerfile']}", build["context"]),
            )
            self._containers[target] = self._output(
                "buildah", "from", "--pull-never", "--add-host=triton:127.0.0.1", target
            )

    def files(self, image):
        return Path(self._output("buildah", "mount", self._containers[image]))

    def run(self, name, *command):
        """Runs a service to its end, or else `command` in its container."""
        words = self._command(name, command)
        return subprocess.run(words, env=self._environment, capture_output=True, text=True)

    @contextmanager
    def running(self, name):
        words = self._command(name, ())
        with subprocess.Popen(words, env=self._environment, start_new_session=True) as process:
            try:
                yield process
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)

    def _command(self, name, command):
        service = SERVICES[name]
        image = service["build"]["target"]
        options = [f"--user={service['user']}"]
        options += [f"--cap-drop={each}" for each in service["cap_drop"]]
        options += [f"--env={key}={value}" for key, value in service.get("environment", {}).items()]
        for mount in [*service["volumes"], *(f"{name}-tmp:{path}" for path in service["tmpfs"])]:
            volume, inside, *_ = mount.split(":")
            if not (self.volumes / volume).exists():  # Docker fills a new one from the image.
                self.volumes.mkdir(exist_ok=True)
                self._output("cp", "-a", f"{self.files(image)}{inside}", self.volumes / volume)
            options.append(f"--volume={self.volumes}/{mount}")
        if not command:
            command = service.get("entrypoint") or self._configured(image, "Entrypoint")
            command = [*command, *(service.get("command") or self._configured(image, "Cmd"))]
        network = ["unshare", "--net"] if service.get("network_mode") == "none" else self.in_network
        return [*network, "buildah", "run", *options, self._containers[image], "--", *command]

    def _configured(self, image, field):
        words = f"--format={{{{range .OCIv1.Config.{field}}}}}{{{{println .}}}}{{{{end}}}}"
        return self._output("buildah", "inspect", words, self._containers[image]).splitlines()

    def _output(self, *command):
        done = subprocess.run(command, cwd=ROOT, env=self._environment, stdout=subprocess.PIPE)
        assert done.returncode == 0, done.stdout.decode()
        return done.stdout.decode().strip()


@contextmanager
def built_stack(folder):
    """Its services share a network namespace that has only loopback, and keep their own ports."""
    network = f"mindgate-test-{os.getpid()}"
    stack = Stack(folder, network)
    subprocess.run(["ip", "netns", "add", network], check=True)
    try:
        subprocess.run([*stack.in_network, "ip", "link", "set", "lo", "up"], check=True)
        stack.build()
        yield stack
    finally:
        subprocess.run(["ip", "netns", "delete", network], check=True)
        subprocess.run(["rm", "-rf", "--one-file-system", folder / "store"], check=True)
