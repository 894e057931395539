"""The OpenAPI document, from the routes' annotations."""

import re
import tomllib
from importlib.metadata import version
from pathlib import Path
from typing import Any

import msgspec
from aiohttp import web

from sinks.api.route import Route

_KEY = {"type": "http", "scheme": "bearer", "description": "From `molva keys add`. A service with no keys needs none."}
_EXAMPLES = tomllib.loads(Path(__file__).with_name("examples.toml").read_text("utf-8"))


class ProblemDocument(msgspec.Struct):
    type: str
    title: str
    status: int
    detail: str
    parameter: str | None = None  # the one at fault, in a 400


def openapi(routes: list[Route]) -> dict[str, Any]:
    models = {ProblemDocument: None} | {
        model: None for route in routes for name, model in route.types.items() if name in ("query", "body", "return")
    }
    typed = [model for model in models if not (isinstance(model, type) and issubclass(model, web.StreamResponse))]
    references, components = msgspec.json.schema_components(typed, ref_template="#/components/schemas/{name}")
    schemas = dict(zip(typed, references, strict=True))
    paths: dict[str, Any] = {}
    for route in routes:
        query = components[schemas[route.types["query"]]["$ref"].rpartition("/")[2]]
        paths.setdefault(route.path, {})[route.method.lower()] = _operation(route, query, schemas)
    info = {"title": "Molva", "version": version("molva")}
    return {
        "openapi": "3.1.0",
        "info": info,
        "paths": paths,
        "components": {"schemas": components, "securitySchemes": {"key": _KEY}},
    }


def _operation(route: Route, query: dict[str, Any], schemas: dict[Any, Any]) -> dict[str, Any]:
    success: dict[str, Any] = {"description": "Success"}
    if route.types["return"] in schemas:
        success["content"] = {"application/json": {"schema": schemas[route.types["return"]]}, "application/xml": {}}
    failure = {
        "description": "A problem",
        "content": {"application/problem+json": {"schema": schemas[ProblemDocument]}, "application/problem+xml": {}},
    }
    parameters = [
        {
            "name": name,
            "in": "path" if f"{{{name}}}" in route.path else "query",
            "required": name in query["required"],
            **_parameter(schema),
        }
        for name, schema in query["properties"].items()
    ]
    operation = {
        "operationId": "_".join(re.findall("[a-z0-9]+", f"{route.method.lower()} {route.path.removeprefix('/v1')}")),
        "summary": route.description.partition("\n")[0],
        "description": route.description,
        "parameters": parameters,
        "security": [] if route.scope == "open" else [{"key": [] if route.scope == "any" else [route.scope]}, {}],
        "responses": {str(route.status): success, "default": failure},
    }
    if body := route.types.get("body"):
        content = {"schema": {} if body is bytes else schemas[body]}
        if example := _EXAMPLES.get(f"{route.method} {route.path}"):
            content["example"] = example
        operation["requestBody"] = {"content": {"application/json": content}}
    return operation


def _parameter(schema: dict[str, Any]) -> dict[str, Any]:
    """A query string has no null: a parameter that may be None is one that may be left out."""
    plain = {key: value for key, value in schema.items() if key != "anyOf" and value is not None}
    options = [option for option in schema.get("anyOf", ()) if option != {"type": "null"}]
    plain |= {"anyOf": options} if len(options) > 1 else options[0] if options else {}
    return {"description": plain.pop("description", ""), "schema": plain}
