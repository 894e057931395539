"""Filling every package's settings: flags win over the environment, which wins over the file."""

import difflib
import importlib
import json
import os
import re
import tomllib
from argparse import Namespace
from collections import defaultdict
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from topics.errors import MolvaError
from topics.settings import Section, Settings

HANDOVER = "MOLVA_SETTINGS"
"""The variable in which `molva up` passes all its settings to its children, as JSON."""

_SERVICE_LINK = re.compile(r"(?:tcp|udp|sctp)://\[?(?P<host>[0-9a-fA-F.:]+?)\]?:(?P<port>\d+)")


class UpSettings(Section, frozen=True):
    section = "up"

    workers: Annotated[int, msgspec.Meta(ge=1, le=64)] = 1
    broker_heap_mb: Annotated[int, msgspec.Meta(ge=256)] = 512
    maven_repository: str = ""  # empty takes the mirror in ~/.m2/settings.xml, or else Maven Central
    cache: str = ""  # where the broker's jars are kept; empty takes the user's cache folder


class LogSettings(Section, frozen=True):
    section = "log"

    format: Literal["auto", "json", "text"] = "auto"  # auto is text on a terminal, and JSON elsewhere
    level: Literal["debug", "info", "warning", "error"] = "info"


@cache
def sections() -> dict[str, type[Section]]:
    root = Path(__file__).parent.parent
    for package in ("topics", "processors", "sinks", "streams", "ops"):
        for path in sorted((root / package).rglob("settings.py")):
            importlib.import_module(".".join(path.relative_to(root).with_suffix("").parts))
    return {section.section: section for section in Section.__subclasses__()}


def load_settings(args: Namespace | None = None, environment: Mapping[str, str] = os.environ) -> Settings:
    given = vars(args) if args else {}
    if HANDOVER in environment:
        settings = Settings(json.loads(environment[HANDOVER]))
    else:
        settings = Settings(_from_file(given.get("config") or environment.get("MOLVA_CONFIG")))
        settings = settings.overlay(**_from_environment(_without_service_links(environment)))
    flags: dict[str, dict[str, Any]] = defaultdict(dict)
    for name, value in given.items():
        if "." in name and value is not None:
            flags[name.partition(".")[0]][name.partition(".")[2]] = value
    settings = settings.overlay(**flags)
    for name in settings.values:
        if name not in sections():
            close = difflib.get_close_matches(name, sections(), 1)
            raise MolvaError(f"There are no [{name}] settings" + (f"; did you mean [{close[0]}]?" if close else "."))
        settings.get(sections()[name])
    return settings


def _from_file(name: str | None) -> dict[str, Any]:
    path = Path(name or "molva.toml")
    if not name and not path.exists():
        return {}
    try:
        values = tomllib.loads(path.read_text("utf-8-sig"))
    except ValueError as error:
        raise MolvaError(f"{path} is not valid TOML: {error}.") from None
    if loose := [key for key, value in values.items() if not isinstance(value, dict)]:
        raise MolvaError(f"{path}: {loose[0]} belongs under a section, such as [kafka].")
    return values


def _without_service_links(environment: Mapping[str, str]) -> dict[str, str]:
    """Leave out the addresses that Kubernetes puts into every pod for each Service of its namespace.

    A Service named `molva` gives MOLVA_PORT=tcp://HOST:PORT, and repeats the two parts in MOLVA_SERVICE_HOST and
    MOLVA_SERVICE_PORT. A variable with another value was set on purpose.
    """
    injected = set[tuple[str, str]]()
    for name, value in environment.items():
        if name.endswith("_PORT") and (link := _SERVICE_LINK.fullmatch(value)):
            service = name.removesuffix("PORT") + "SERVICE"
            injected |= {(name, value), (f"{service}_HOST", link["host"]), (f"{service}_PORT", link["port"])}
    return {name: value for name, value in environment.items() if (name, value) not in injected}


def _from_environment(environment: Mapping[str, str]) -> dict[str, dict[str, Any]]:
    """MOLVA_KAFKA_BROKERS sets kafka.brokers. A list has commas, and a table is JSON."""
    values: dict[str, dict[str, Any]] = defaultdict(dict)
    for name, section in sections().items():
        for field in msgspec.structs.fields(section):
            if (text := environment.get(variable := f"MOLVA_{name}_{field.name}".upper())) is None:
                continue
            if str(field.type).startswith("list"):
                values[name][field.name] = [item.strip() for item in text.split(",") if item.strip()]
            elif str(field.type).startswith("dict"):
                try:
                    values[name][field.name] = json.loads(text)
                except ValueError:
                    raise MolvaError(f"{variable} must be a JSON object.") from None
            else:
                values[name][field.name] = text
    return values
