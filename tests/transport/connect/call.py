"""Calls a server with connectrpc, and prints what a program would read.

Usage: python call.py URL json|binary [FOLDER of certificates] < requests
"""

import json
import sys
from pathlib import Path

from connectrpc.code import Code
from connectrpc.codec import proto_json_codec
from connectrpc.errors import ConnectError
from gen.google.rpc.error_details_pb import BadRequest
from gen.mindgate.v1 import screening_pb as pb
from gen.mindgate.v1.screening_connect import ScreeningServiceClientSync
from protobuf import Registry
from pyqwest import SyncClient, SyncHTTPTransport

url, format, *certs = sys.argv[1:]
sound, faulty = (pb.ScreenRequest.from_json(json.dumps(each)) for each in json.load(sys.stdin))

options = {}
if format == "json":
    options["codec"] = proto_json_codec(Registry(BadRequest, pb.UrgentFindings))
if certs:
    files = {"tls_ca_cert": "ca.pem", "tls_cert": "client.pem", "tls_key": "client.key"}
    pems = {key: Path(*certs, name).read_bytes() for key, name in files.items()}
    options["http_client"] = SyncClient(SyncHTTPTransport(**pems))
client = ScreeningServiceClientSync(url, **options)


def result(response):
    return response.priority, response.forms[0].scales[0].score


def fault(bad, urgent):
    return bad.field_violations[0].field, urgent.reasons[0].code


rows = client.batch_screen(pb.BatchScreenRequest(requests=[sound, faulty])).results
good, bad = (row.result.value for row in rows)
seen = {
    "one": result(client.screen(sound, timeout_ms=60_000)),
    "row": result(good),
    "faulty_row": fault(
        bad.details[0].unpack(BadRequest), bad.details[1].unpack(pb.UrgentFindings)
    ),
    "models": len(client.list_models(pb.ListModelsRequest()).models),
}
try:
    client.screen(faulty)
except ConnectError as error:
    assert error.code is Code.INVALID_ARGUMENT
    known = Registry(BadRequest, pb.UrgentFindings)
    seen["refusal"] = fault(*(detail.value(known) for detail in error.details))
print(json.dumps(seen))
