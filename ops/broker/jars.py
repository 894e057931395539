"""Fetching the broker's jars once, and checking them against the project's own sums."""

import hashlib
import os
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import platformdirs

from ops.settings import UpSettings
from topics.errors import MolvaError


class Jar(NamedTuple):
    sha256: str
    group: str
    artifact: str
    version: str

    @property
    def filename(self) -> str:
        return f"{self.artifact}-{self.version}.jar"


def listed_jars() -> list[Jar]:
    lines = (files("ops.broker") / "jars.txt").read_text().splitlines()
    return [Jar(line.split()[0], *line.split()[1].split(":")) for line in lines if not line.startswith("#")]


def classpath(settings: UpSettings, jars: list[Jar] | None = None) -> str:
    folder = Path(settings.cache or platformdirs.user_cache_path("molva")).resolve() / "jars"
    folder.mkdir(parents=True, exist_ok=True)
    jars = jars or listed_jars()
    if missing := [jar for jar in jars if not _sound(folder / jar.filename, jar)]:
        print(f"Fetching {len(missing)} jars of Apache Kafka into {folder}", file=sys.stderr)
        repository = settings.maven_repository or maven_mirror(Path.home() / ".m2" / "settings.xml")
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(partial(_fetch, folder, repository), missing))
    return os.pathsep.join(str(folder / jar.filename) for jar in jars)


def maven_mirror(settings_file: Path) -> str | None:
    """The mirror of Central that the user has given Maven. As in Maven, one that names it beats a wildcard."""
    try:
        mirrors = ElementTree.parse(settings_file).findall("{*}mirrors/{*}mirror")
    except (OSError, ElementTree.ParseError):
        return None
    covers = [
        ({p.strip() for p in m.findtext("{*}mirrorOf", "").split(",")}, m.findtext("{*}url", "")) for m in mirrors
    ]
    for patterns in ({"central"}, {"*", "external:*"}):
        for covered, url in covers:
            if covered & patterns and "!central" not in covered:
                return url.strip()
    return None


def _sound(path: Path, jar: Jar) -> bool:
    return path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == jar.sha256


def _fetch(folder: Path, repository: str | None, jar: Jar) -> None:
    from jgo.maven import MavenContext

    # The resolver only warns of a bad sum and leaves half a file when interrupted, so it gets a folder of its own.
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        remotes = {"mirror": repository.rstrip("/")} if repository else None
        maven = MavenContext(repo_cache=Path(scratch), local_repos=[], remote_repos=remotes, timeout=60)
        try:
            path = maven.project(jar.group, jar.artifact).at_version(jar.version).artifact().resolve()
        except (OSError, RuntimeError) as error:
            raise MolvaError(
                f"{jar.filename} cannot be fetched ({type(error).__name__}); "
                "check the network, or name a mirror in MOLVA_UP_MAVEN_REPOSITORY."
            ) from None
        if not _sound(path, jar):
            raise MolvaError(f"{jar.filename} does not have the expected SHA-256 sum; the repository may be damaged.")
        path.replace(folder / jar.filename)
