"""The OpenAPI document, the page that shows it, and whether the answers keep to it."""

import os
import re

import jsonschema_rs
import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from tests.service.jobs import WAIT, diagnose, fit, ok

# For each operation. A longer search: NETLASSO_FUZZ_EXAMPLES=300 pytest tests/service/test_openapi.py
EXAMPLES = int(os.environ.get("NETLASSO_FUZZ_EXAMPLES", 4))
CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_headers_conformance,
    checks.response_schema_conformance,
]
PLACES = "id,lat,lon,x,y\n" + "".join(f"{i},{i % 4},{i // 4},{i * 7 % 5},{i / 3}\n" for i in range(12))


def test_every_operation_has_examples_that_fit_its_schemas(client):
    document = ok(client.get("/openapi.json"))
    for path, operations in document["paths"].items():
        for operation in operations.values():
            bodies = [operation.get("requestBody", {}), *operation["responses"].values()]
            parts = [each for each in operation.get("parameters", []) if each["in"] == "path"] + [
                part
                for body in bodies
                for kind, part in body.get("content", {}).items()
                if kind in ("application/json", "text/plain")
            ]
            assert parts, path
            for part in parts:
                examples = [each["value"] for each in part.get("examples", {}).values()] or [part["example"]]
                for example in examples:
                    jsonschema_rs.validate(part["schema"] | {"components": document["components"]}, example)


def test_the_reference_loads_only_from_the_service(client):
    page = client.get("/docs").text
    assert not re.search(r"""https?:|["']//""", page)
    assert '"validatorUrl": null' in page
    assets = re.findall(r'(?:src|href)="(.*?)"', page)
    assert [client.get(asset).status_code for asset in assets] == [200] * 3


@pytest.fixture(scope="module")
def job(client):
    dataset = ok(client.post("/v1/datasets", content=PLACES), 201)["id"]
    graph = {"latitude": "lat", "longitude": "lon", "k": 3}
    spec = {"dataset": dataset, "graph": graph, "target": "y", "features": ["x"], "lambda": [0.1, 1]}
    job = fit(client, spec)
    ok(diagnose(client, job, {}, **WAIT), 202)
    ok(client.put("/v1/models/fuzzed", json={"job": job["id"]}))
    return job


@pytest.mark.thorough
@pytest.mark.parametrize("mode", GenerationMode)
def test_schemathesis_finds_no_failure_and_no_answer_off_the_schema(client, stack, job, mode):
    schema = schemathesis.openapi.from_url(f"{stack.url}/openapi.json")
    statuses = set()

    def aim_at_the_job(case):
        """Random ids would only ever meet a 404."""
        if "job_id" in (case.path_parameters or {}) and case.method != "DELETE":
            case.path_parameters["job_id"] = job["id"]
        if "name" in (case.path_parameters or {}) and case.method != "DELETE":
            case.path_parameters["name"] = "fuzzed"
        if case.path == "/v1/jobs" and isinstance(case.body, dict):
            case.body |= {name: job["spec"][name] for name in ("dataset", "graph", "target")}

    for result in schema.get_all_operations():
        operation = result.ok()
        if mode is GenerationMode.NEGATIVE and not operation.path.startswith("/v1"):
            continue  # It takes no input to get wrong.

        @seed(0)
        @settings(
            max_examples=EXAMPLES,
            deadline=None,
            database=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        @given(operation.as_strategy(generation_mode=mode), st.integers(0, 3))
        def ask(case, draw):
            if draw < 3:
                aim_at_the_job(case)
            response = case.call_and_validate(checks=CHECKS)
            statuses.add(response.status_code)
            if (case.path, response.status_code) == ("/v1/jobs", 202):
                client.delete(response.headers["location"][0])

        ask()
    assert statuses >= ({200, 404} if mode is GenerationMode.POSITIVE else {422})
