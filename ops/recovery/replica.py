"""Giving a new replica its first tables."""

import logging
from pathlib import Path

from ops.client import Client
from sinks.checkpoint import read_checkpoint
from topics.errors import MolvaError

log = logging.getLogger(__name__)


def start_from(source: str, folder: Path) -> None:
    """Fill the sinks' folder from a checkpoint, unless it holds tables already."""
    if any(folder.glob("*")):
        return
    if "://" not in source:
        with Path(source).open("rb") as file:
            read_checkpoint(file, folder)
    else:
        try:
            with Client(source).open("GET", "/v1/checkpoint") as response:
                read_checkpoint(response, folder)
        except MolvaError as error:  # every replica may have the same setting, and one of them starts first
            log.warning("No checkpoint, so the topics are read from their beginning. %s", error)
            return
    log.info("Starting from the checkpoint of %s", source)
