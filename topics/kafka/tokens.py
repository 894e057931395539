"""SASL/OAUTHBEARER tokens, from the function that `kafka.token_provider` names."""

import pkgutil
import threading
import time
from functools import cache
from typing import Any

from topics.errors import MolvaError, Unavailable

Token = tuple[Any, ...]
"""As confluent-kafka takes it: the token, its expiry in seconds since 1970, and optionally principal and extensions."""

_MILLISECONDS = 10**11  # as seconds this is the year 5138, and as milliseconds 1973


class TokenSource:
    """All clients of a process share its token, since some of them live for a single request."""

    def __init__(self, name: str, config: str) -> None:
        try:
            self._provider = pkgutil.resolve_name(name)
        except (ImportError, AttributeError, ValueError) as error:
            raise MolvaError(f"kafka.token_provider names {name}, which cannot be imported: {error}.") from None
        self._name, self._config, self._lock = name, config, threading.Lock()
        self._token: Token = ()
        self._renew_at = 0.0

    def token(self) -> Token:
        """A token with at least half of its life left. librdkafka asks again when a fifth of that remains."""
        with self._lock:
            if time.time() >= self._renew_at:
                self._token = self._fetch()
                self._renew_at = (time.time() + self._token[1]) / 2
            return self._token

    def _fetch(self) -> Token:
        try:
            answer = self._provider(self._config)
        except Exception as error:  # the service behind it may come back
            cause = " ".join(f"{type(error).__name__}: {error}".split())
            raise Unavailable(f"The token provider {self._name} failed with {cause}") from None
        match answer:
            case (str(token), int(expiry) | float(expiry), *more) if token:
                seconds = expiry / 1000 if expiry >= _MILLISECONDS else expiry
                if seconds <= time.time():
                    raise Unavailable(f"The token provider {self._name} gave an expiry time that is in the past.")
                return (token, seconds, *more)
        raise MolvaError(f"The token provider {self._name} must return a token and the time at which it expires.")


@cache
def token_source(name: str, config: str) -> TokenSource:
    return TokenSource(name, config)
