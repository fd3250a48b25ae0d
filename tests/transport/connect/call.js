// Calls a server with Connect's own client, and prints what a program would read.
// Usage: node call.js URL node|web json|binary [FOLDER of certificates] < requests
import { readFileSync } from "node:fs";
import { join } from "node:path";

import { createRegistry } from "@bufbuild/protobuf";
import { anyUnpack } from "@bufbuild/protobuf/wkt";
import { Code, createClient } from "@connectrpc/connect";
import * as node from "@connectrpc/connect-node";
import * as web from "@connectrpc/connect-web";

import { BadRequestSchema } from "./gen/google/rpc/error_details_pb.js";
import { ScreeningService, UrgentFindingsSchema } from "./gen/mindgate/v1/screening_pb.js";

const [baseUrl, library, format, certs] = process.argv.slice(2);
const [sound, faulty] = JSON.parse(readFileSync(0, "utf8"));

const options = { baseUrl, httpVersion: "1.1", useBinaryFormat: format === "binary" };
if (format === "json") {
  options.jsonOptions = { registry: createRegistry(BadRequestSchema, UrgentFindingsSchema) };
}
if (certs) {
  const read = (name) => readFileSync(join(certs, name));
  options.nodeOptions = { ca: read("ca.pem"), cert: read("client.pem"), key: read("client.key") };
}
const client = createClient(ScreeningService, { node, web }[library].createConnectTransport(options));

const result = ({ priority, forms }) => [priority, forms[0].scales[0].score];
const fault = ([bad], [urgent]) => [bad.fieldViolations[0].field, urgent.reasons[0].code];
const unpacked = ({ details }, schema) => details.flatMap((each) => anyUnpack(each, schema) ?? []);

const { results } = await client.batchScreen({ requests: [sound, faulty] });
const [good, bad] = results.map((row) => row.result.value);
const error = await client.screen(faulty).catch((error) => error);
if (error.code !== Code.InvalidArgument) throw error;
console.log(
  JSON.stringify({
    one: result(await client.screen(sound, { timeoutMs: 60_000 })),
    row: result(good),
    faulty_row: fault(unpacked(bad, BadRequestSchema), unpacked(bad, UrgentFindingsSchema)),
    refusal: fault(error.findDetails(BadRequestSchema), error.findDetails(UrgentFindingsSchema)),
    models: (await client.listModels({})).models.length,
  }),
);
