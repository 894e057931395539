"""The folder of mappings. A file is read when it is used, so a new source needs no restart of the service."""

import re
from pathlib import Path

from processors.posts.mapping import Mapping, parse_mapping
from processors.posts.settings import PostSettings
from topics.errors import MolvaError, Refused
from topics.settings import Settings

_NAME = re.compile(r"\w[\w.-]{0,199}", re.ASCII)


def load_mapping(settings: Settings, source: str) -> Mapping | None:
    path = Path(settings.get(PostSettings).mappings, f"{source}.toml")
    if not (_NAME.fullmatch(source) and path.is_file()):
        return None
    try:
        return parse_mapping(source, path.read_bytes())
    except Refused as refusal:
        raise MolvaError(f"The mapping {path.name} is wrong: {refusal.detail}.") from None


def all_mappings(settings: Settings) -> list[Mapping]:
    paths = sorted(Path(settings.get(PostSettings).mappings).glob("*.toml"))
    return [mapping for path in paths if (mapping := load_mapping(settings, path.stem))]
