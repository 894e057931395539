"""Logging for the long-running roles: a JSON object on each line, or plain lines on a terminal."""

import faulthandler
import json
import logging
import re
import sys
import traceback
from datetime import UTC, datetime
from types import TracebackType

from ops.settings import LogSettings
from topics.errors import MolvaError, Unavailable
from topics.settings import KafkaSettings, Settings

_LONGEST, _QUIET_SECONDS = 2000, 30
_ADDRESS = re.compile(r"[\w.-]+:\d{2,5}\b")
_SECRET_PROPERTIES = ("password", "secret", "key.pem", "jaas", "oauthbearer.config", "passphrase")


class Formatter(logging.Formatter):
    def __init__(self, role: str, as_json: bool, secrets: list[str]) -> None:
        super().__init__()
        self._role, self._as_json, self._secrets = role, as_json, secrets

    def format(self, record: logging.LogRecord) -> str:
        message = record.getMessage()
        if record.name == "asyncio":  # its further lines quote the exception
            message = message.partition("\n")[0]
        elif record.exc_info and (quoted := repr(record.exc_info[1])) in message:  # as Faust does
            message = message.replace(quoted, type(record.exc_info[1]).__name__)
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")[:-6] + "Z",
            "level": record.levelname.lower(),
            "role": self._role,
            "logger": record.name,
            "message": self._masked(message)[:_LONGEST],
        }
        if stage := getattr(record, "stage", None):
            entry["stage"] = stage
        if record.exc_info and (error := record.exc_info[1]):
            entry["error"] = self._masked(_described(error))
        if self._as_json:
            return json.dumps(entry)
        line = f"{entry['time'][11:19]} {self._role} {record.levelname} {entry['message']}"
        return f"{line}\n{entry['error']}" if "error" in entry else line

    def _masked(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "***")
        return text


class Repeats(logging.Filter):
    """Every client reports every failed connection, again and again. One line for each kind and broker will do."""

    def __init__(self) -> None:
        super().__init__()
        self._since, self._said = 0.0, set[tuple[str, ...]]()

    def filter(self, record: logging.LogRecord) -> bool:
        if record.levelno == logging.DEBUG:
            return True
        message = record.getMessage()
        if record.created - self._since > _QUIET_SECONDS:
            self._since, self._said = record.created, set()
        # With the level, since a lost connection is first reported as a notice, which must not hide the error after it.
        topic = (message.partition(" ")[0], record.levelname, *_ADDRESS.findall(message)[:1])
        # A broker that has just started makes every producer ask for its id a few times.
        news = topic not in self._said and topic[0] != "GETPID"
        self._said.add(topic)
        return news


def _described(error: BaseException) -> str:
    """The type and the stack. An arbitrary exception's own words may quote a review, so they are left out."""
    words = f": {error}" if isinstance(error, MolvaError | Unavailable | OSError | ImportError) else ""
    frames = traceback.extract_tb(error.__traceback__)[-12:]
    return "\n".join([type(error).__name__ + words, *(f"  {f.filename}:{f.lineno} in {f.name}" for f in frames)])


def start_logging(role: str, settings: Settings | None = None) -> None:
    settings = settings or Settings()
    chosen, properties = settings.get(LogSettings), settings.get(KafkaSettings).client
    secrets = [str(v) for name, v in properties.items() if v and any(word in name for word in _SECRET_PROPERTIES)]
    as_json = chosen.format == "json" or (chosen.format == "auto" and not sys.stderr.isatty())
    handler = logging.StreamHandler()
    handler.setFormatter(Formatter(role, as_json, secrets))
    logging.basicConfig(level=chosen.level.upper(), handlers=[handler])
    logging.raiseExceptions = False  # a full disk under the log is no reason for more output
    for name in ("faust", "mode", "streams.app", "numba", "aiohttp"):
        logging.getLogger(name).setLevel(logging.WARNING)
    logging.getLogger("mode.timers").setLevel(logging.ERROR)
    logging.getLogger("kafka").addFilter(Repeats())
    faulthandler.enable(2)  # a crash in a native library would leave no word
    sys.excepthook = _log_crash


def _log_crash(kind: type[BaseException], error: BaseException, stack: TracebackType | None) -> None:
    logging.getLogger(__name__).critical("Stopped by an error", exc_info=(kind, error, stack))
