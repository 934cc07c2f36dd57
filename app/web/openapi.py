"""Add to the OpenAPI document what middleware and error handlers do for every route, and examples."""

from typing import Any

from app.web import problems
from app.web.auth import is_public

_Node = dict[str, Any]

_PROBLEM = {problems.MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
_EXAMPLE_BY_FORMAT = {"uuid": "c3a1f0de-91b7-4d2c-b6a4-0f5e8d7c2b19", "date-time": "2027-01-02T09:30:00.120Z"}
_EXAMPLE_BY_TYPE = {"integer": 0, "number": 0.0, "boolean": False, "string": "text"}
_REQUEST_ID = {
    "description": "The request's own `X-Request-ID`, or a new one. The log has it too.",
    "schema": {"type": "string"},
}


def complete(document: _Node) -> _Node:
    components = document["components"]
    components["securitySchemes"] = {
        "bearer": {
            "type": "http",
            "scheme": "bearer",
            "description": "One of NETLASSO_API_KEYS, or of NETLASSO_READ_KEYS to read and to score rows.",
        }
    }
    schemas = components["schemas"]
    schemas["Problem"] = problems.Problem.model_json_schema()
    for framework_error in ("HTTPValidationError", "ValidationError"):
        schemas.pop(framework_error, None)
    for schema in schemas.values():
        _restore_nulls(schema)
    for path, operations in document["paths"].items():
        for operation in operations.values():
            if not is_public(path):
                operation["security"] = [{"bearer": []}]
            _complete_responses(operation["responses"])
            _add_examples(operation, schemas)
    return document


def _restore_nulls(schema: _Node) -> None:
    """FastAPI drops every null from the document, also from examples."""
    for example in schema.get("examples", []):
        for name in schema.get("required", []):
            example.setdefault(name, None)


def _complete_responses(responses: _Node) -> None:
    responses.setdefault("4XX", {"description": "Refused; `detail` says what failed and how to fix it"})
    responses.setdefault("503", {"description": "Not available now; try again after `Retry-After`"})
    for status, response in responses.items():
        response.setdefault("headers", {})["X-Request-ID"] = _REQUEST_ID
        if status[0] in "45":
            response["content"] = _PROBLEM


def _add_examples(operation: _Node, schemas: _Node) -> None:
    bodies = [operation.get("requestBody", {}), *operation["responses"].values()]
    in_path = [parameter for parameter in operation.get("parameters", []) if parameter["in"] == "path"]
    for part in [*in_path, *(body.get("content", {}).get("application/json") for body in bodies)]:
        if part and not {"example", "examples"} & part.keys():
            part["example"] = _example(part["schema"], schemas)


def _example(schema: _Node, schemas: _Node) -> Any:
    """Put together from the examples and defaults of the fields."""
    match schema:
        case {"examples": [value, *_]} | {"default": value} | {"const": value} | {"enum": [value, *_]}:
            return value
        case {"$ref": reference}:
            return _example(schemas[reference.rpartition("/")[2]], schemas)
        case {"anyOf": [first, *_]}:
            return _example(first, schemas)
        case {"items": item}:
            return [_example(item, schemas)]
        case {"properties": fields}:
            required: Any = schema.get("required") or fields
            return {name: _example(field, schemas) for name, field in fields.items() if name in required}
    return _EXAMPLE_BY_FORMAT.get(schema.get("format", ""), _EXAMPLE_BY_TYPE.get(schema.get("type", "")))
