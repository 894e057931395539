"""Token providers. Kafka's default validator takes unsecured JSON Web Tokens."""

import base64
import json
import time
from pathlib import Path


def unsecured(config):
    """The config is a lifetime in seconds, and optionally a file that gets a line for each call or says `down`."""
    seconds, _, log = config.partition(" ")
    if log:
        with Path(log).open("a+") as file:
            print("call", file=file, flush=True)
        if "down" in Path(log).read_text():
            raise ConnectionError("the identity service\nis down")
    now = time.time()
    parts = {"alg": "none"}, {"sub": "molva", "iat": now - 1, "exp": now + float(seconds)}
    token = ".".join(base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") for part in parts)
    return f"{token}.", now + float(seconds)


def in_milliseconds(config):
    token, expiry = unsecured(config)
    return token, int(expiry * 1000)


def without_expiry(config):
    return unsecured(config)[0]


def unreadable(config):
    return "not-a-token", time.time() + 60
