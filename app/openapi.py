"""Add to the OpenAPI document what middleware and error handlers do for every route."""

from typing import Any

from app import problems
from app.auth import is_public

_PROBLEM = {problems.MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}


def complete(document: dict[str, Any]) -> dict[str, Any]:
    components = document["components"]
    components["securitySchemes"] = {
        "bearer": {
            "type": "http",
            "scheme": "bearer",
            "description": "One of NETLASSO_API_KEYS, or of NETLASSO_READ_KEYS for reads and `predict`.",
        }
    }
    components["schemas"]["Problem"] = problems.Problem.model_json_schema()
    for framework_error in ("HTTPValidationError", "ValidationError"):
        components["schemas"].pop(framework_error, None)
    for path, operations in document["paths"].items():
        for operation in operations.values():
            if not is_public(path):
                operation["security"] = [{"bearer": []}]
            responses = operation["responses"]
            responses.setdefault("4XX", {"description": "Refused; `detail` gives the cause and the mend"})
            responses.setdefault("503", {"description": "Not available now; try again after `Retry-After`"})
            for status, response in responses.items():
                if status[0] in "45":
                    response["content"] = _PROBLEM
    return document
