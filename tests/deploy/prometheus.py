"""A real Prometheus on loopback, with the shipped rules, scraping gateways every second."""

import json
import re
import subprocess
import urllib.parse
import urllib.request
from contextlib import contextmanager, suppress

from tests.deploy.files import CHART
from tests.faults.tritons import free_port
from tests.support import wait_until

_open = urllib.request.build_opener(urllib.request.ProxyHandler({})).open


@contextmanager
def prometheus(folder, gateways):
    """Gives a function that runs a query. `gateways` are by namespace.

    An alert must hold for 3 seconds and not for its minutes, which alert_cases.yml tests.
    """
    rules = re.sub(r"for: \d+m", "for: 3s", (CHART / "alerts.yml").read_text())
    (folder / "alerts.yml").write_text(rules)
    targets = [{"targets": [s.admin], "labels": {"namespace": n}} for n, s in gateways.items()]
    config = {
        "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
        "rule_files": ["alerts.yml"],
        "scrape_configs": [{"job_name": "mindgate", "static_configs": targets}],
    }
    (folder / "prometheus.yml").write_text(json.dumps(config))
    address = f"127.0.0.1:{free_port()}"

    def query(expression):
        asked = urllib.parse.urlencode({"query": expression})
        with _open(f"http://{address}/api/v1/query?{asked}", timeout=30) as response:
            return json.load(response)["data"]["result"]

    def is_scraping():
        with suppress(OSError):
            return len(query("up == 1")) == len(gateways)
        return False

    command = ["prometheus", f"--web.listen-address={address}", "--log.level=warn"]
    command += [f"--config.file={folder}/prometheus.yml", f"--storage.tsdb.path={folder}/data"]
    with subprocess.Popen(command) as process:
        try:
            wait_until(is_scraping)
            yield query
        finally:
            process.kill()
