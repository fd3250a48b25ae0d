"""Every kind of resource that is emitted, against R4's JSON schema and its invariants,
and filed in Medplum's router."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from jsonschema import Draft6Validator

from mindgate.core.instruments import INSTRUMENTS
from tests.transport import responses as r
from tests.transport.calls import send

pytestmark = pytest.mark.slow

KINDS = {
    "Bundle",
    "CapabilityStatement",
    "Observation",
    "OperationOutcome",
    "Parameters",
    "Questionnaire",
}
# Each breaks one rule, to show that the checks can fail.
BROKEN = {"resourceType": "Observation", "status": "done", "code": {"text": "a"}}
CONTRADICTORY = BROKEN | {"status": "final", "valueInteger": 1, "dataAbsentReason": {"text": "a"}}


@pytest.fixture(scope="module")
def r4(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fhir") / "r4"
    ignore = shutil.ignore_patterns("node_modules")
    shutil.copytree(Path(__file__).with_name("r4"), folder, ignore=ignore)
    subprocess.run(["npm", "ci", "--ignore-scripts"], cwd=folder, check=True)
    return folder


def resources_in(value):
    if isinstance(value, dict) and "resourceType" in value:
        yield value
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from resources_in(part)


@pytest.fixture(scope="module")
def emitted(server):
    bodies = [*r.RESULTS.values(), *(body for body, _ in (r.REFUSED | r.MALFORMED).values())]
    bodies += [r.dass(name, [1] * len(each.items)) for name, each in INSTRUMENTS.items()]
    paths = ["metadata", "Questionnaire", "Questionnaire?url=none", "Patient", r.EXTRACT[6:]]
    replies = []
    for headers in ({"Accept-Language": "en"}, {"Accept-Language": "zh"}):
        replies += [r.extract(server, body, headers).json for body in bodies]
        replies += [send(server, "GET", f"/fhir/{path}", headers=headers).json for path in paths]
    found = [*resources_in(replies)]
    assert {each["resourceType"] for each in found} == KINDS
    return found


def test_against_the_schema(r4, emitted):
    path = r4 / "node_modules/@medplum/definitions/dist/fhir/r4/fhir.schema.json"
    definitions = json.loads(path.read_text())["definitions"]
    definitions["ResourceList"] = {}  # Each is checked by itself, not tried as all 146 kinds.

    def faults(resource):
        schema = {"$ref": f"#/definitions/{resource['resourceType']}", "definitions": definitions}
        return [(e.json_path, e.message) for e in Draft6Validator(schema).iter_errors(resource)]

    assert [fault for resource in emitted for fault in faults(resource)] == []
    assert faults(BROKEN)


def test_against_the_definitions_and_invariants(r4, emitted):
    command = ["node", "--experimental-websocket", r4 / "check.js"]
    given = json.dumps([*emitted, CONTRADICTORY]).encode()
    *faults, control = json.loads(subprocess.check_output(command, input=given))
    assert [fault for each in faults for fault in each] == []
    assert "obs-6" in str(control)


def test_filing_twice_in_medplum_creates_nothing_new(r4, server):
    def bundle(body):
        return r.extract(server, body).json["parameter"][0]["resource"]

    first, undated = r.RESULTS["interview"], r.response(r.by_code(r.PHQ), id=None, authored=None)
    bundles = [bundle(first), bundle(first), *[bundle(undated)] * 2, bundle(undated)]
    command = ["node", "--experimental-websocket", r4 / "file.js"]
    after = json.loads(subprocess.check_output(command, input=json.dumps(bundles).encode()))
    assert [len(each["observations"]) for each in after] == [3, 3, 5, 5, 7]
    assert [{*each["statuses"]} for each in after] == [{"201"}, {"200"}, {"201"}, {"200"}, {"201"}]
    assert after[0]["observations"] == after[1]["observations"]
