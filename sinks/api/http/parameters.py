"""From a request to a handler's typed arguments."""

from collections.abc import Mapping
from functools import cache
from typing import Any, Literal, get_args, get_origin

import msgspec
from multidict import MultiMapping

from sinks.api.route import Problem
from topics.errors import Refused
from topics.events import parse_json


def read_query(query: MultiMapping[str], in_path: Mapping[str, str], model: type[msgspec.Struct]) -> Any:
    given: dict[str, object] = {}
    for name in query:
        values = query.getall(name)
        if name in _repeatable(model):
            given[name] = values
        elif len(values) > 1:
            raise Problem(400, f"{name}: is given more than once", parameter=name)
        else:
            given[name] = values[0]
    try:
        return msgspec.convert(given | dict(in_path), model, strict=False)
    except msgspec.ValidationError as error:
        problem, _, where = str(error).partition(" - at `$.")
        name = where.rstrip("`").partition("[")[0] or problem.partition("`")[2].rstrip("`")
        if "unknown field" in problem:
            problem = f"no such parameter; there are {', '.join(model.__struct_encode_fields__) or 'none'}"
        elif "missing required" in problem:
            problem = "is required"
        elif "Invalid enum value" in problem:
            problem = f"{problem.removeprefix('Invalid enum value ')[:40]} is not one of {_choices(model, name)}"
        raise Problem(400, f"{name}: {problem[0].lower()}{problem[1:]}", parameter=name) from None
    except UnicodeError:
        raise Problem(400, "The request's parameters are not valid UTF-8.") from None


def read_body(data: bytes, model: Any) -> Any:
    if model is bytes:
        return data
    try:
        return msgspec.convert(parse_json(data or b"{}"), model)
    except Refused as refusal:
        raise Problem(400, f"body: {refusal.detail}") from None
    except msgspec.ValidationError as error:
        raise Problem(400, f"body: {str(error)[:1000]}") from None


def _choices(model: type[msgspec.Struct], name: str) -> str:
    def literals(annotation: Any) -> list[str]:
        if get_origin(annotation) is Literal:
            return list(map(str, get_args(annotation)))
        return [choice for inner in get_args(annotation) for choice in literals(inner)]

    return ", ".join(c for f in msgspec.structs.fields(model) if f.encode_name == name for c in literals(f.type))


@cache
def _repeatable(model: type[msgspec.Struct]) -> set[str]:
    return {f.encode_name for f in msgspec.structs.fields(model) if "list[" in str(f.type) or "tuple[" in str(f.type)}
