"""Wrapper files."""

from pathlib import Path
from typing import Any

import msgspec
import orjson

from processors.extraction.wrappers.model import Field, Wrapper, parse_wrapper
from topics.errors import MolvaError, Refused


def load_wrapper(path: str) -> dict[str, Any]:
    try:
        return parse_wrapper(Path(path).read_bytes())
    except Refused as refusal:
        raise MolvaError(f"{path}: {refusal.detail}") from None


def dump_wrapper(wrapper: Wrapper) -> str:
    """TOML with one line for each field."""
    values = msgspec.to_builtins(wrapper)
    lines = [f"{key} = {_toml(value)}" for key, value in values.items() if key not in ("fields", "object")]
    for table, fields in (("fields", wrapper.fields), ("object", wrapper.object)):
        lines += ["", f"[{table}]"] if fields else []
        for name, field in fields.items():
            bare = isinstance(field, Field) and isinstance(field.select, str) and field == Field(field.select)
            lines.append(f"{name} = {_toml(values[table][name]['select'] if bare else values[table][name])}")
    return "\n".join(lines) + "\n"


def _toml(value: object) -> str:
    if isinstance(value, dict):
        pairs = (f"{key if key.isascii() and key.isalpha() else _toml(key)} = {_toml(v)}" for key, v in value.items())
        return f"{{ {', '.join(pairs)} }}"
    if isinstance(value, list):
        return f"[{', '.join(map(_toml, value))}]"
    if isinstance(value, str) and ('"' in value or "\\" in value) and "'" not in value and value.isprintable():
        return f"'{value}'"
    return orjson.dumps(value).decode().replace("\x7f", "\\u007f")
