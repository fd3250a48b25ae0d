// Files the Bundles on standard input in Medplum's router, and prints its Observations after each.
import { readFileSync } from "node:fs";

import { indexSearchParameterBundle, indexStructureDefinitionBundle } from "@medplum/core";
import { readJson } from "@medplum/definitions";
import { FhirRouter, makeSimpleRequest, MemoryRepository } from "@medplum/fhir-router";

for (const file of ["profiles-types", "profiles-resources"]) {
  indexStructureDefinitionBundle(readJson(`fhir/r4/${file}.json`));
}
indexSearchParameterBundle(readJson("fhir/r4/search-parameters.json"));

const [router, chart] = [new FhirRouter(), new MemoryRepository()];
console.debug = () => {}; // The repository warns there that it cannot roll back.
const after = [];
for (const bundle of JSON.parse(readFileSync(0, "utf8"))) {
  const [outcome, reply] = await router.handleRequest(makeSimpleRequest("POST", "/", bundle), chart);
  if (!reply) throw new Error(JSON.stringify(outcome));
  after.push({
    statuses: reply.entry.map((entry) => entry.response.status),
    observations: await chart.searchResources({ resourceType: "Observation", count: 1000 }),
  });
}
console.log(JSON.stringify(after));
