"""The OpenAPI document as a page. Swagger UI would need a looser content security policy."""

from collections import defaultdict
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from ninja import NinjaAPI

from apps.accounts.access import origin
from apps.accounts.pages import read_only


@read_only
def reference(request: HttpRequest, api: NinjaAPI) -> HttpResponse:
    document = api.get_openapi_schema()
    schemas, groups = document["components"]["schemas"], defaultdict(list)
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            status, response = next(iter(operation["responses"].items()))
            takes = [
                (each["name"], _type_name(each["schema"]), "", each["required"])
                for each in operation.get("parameters", [])
                if each["in"] == "query"
            ]
            groups[operation["tags"][0]].append(
                operation
                | {"method": method.upper(), "path": path, "status": status}
                | {"takes": takes + _fields(operation.get("requestBody", {}), schemas)}
                | {"gives": _fields(response, schemas)}
            )
    context = {"groups": dict(groups), "origin": origin(request)}
    return render(request, "api/reference.html", context)


def _fields(body: dict[str, Any], schemas: dict[str, Any]) -> list[tuple[str, str, str, bool]]:
    schema: dict[str, Any] = next((each["schema"] for each in body.get("content", {}).values()), {})
    schema = schema.get("items", schema)
    schema = schemas.get(schema.get("$ref", "").rpartition("/")[2], schema)
    return [
        (
            name,
            _type_name(definition),
            definition.get("description", ""),
            name in schema.get("required", []),
        )
        for name, definition in schema.get("properties", {}).items()
    ]


def _type_name(schema: dict[str, Any]) -> str:
    if options := schema.get("enum") or list(map(_type_name, schema.get("anyOf", []))):
        return " | ".join(options)
    return "file" if schema.get("format") == "binary" else schema.get("type", "object")
