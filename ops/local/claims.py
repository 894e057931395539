"""Claiming a port or a data directory, with one clear sentence if it is taken."""

import fcntl
import os
import socket
from pathlib import Path
from typing import IO

from processors.state.format_stamp import check_formats, stamp_format
from topics.errors import MolvaError


def listen(host: str, port: int, flag: str = "--port") -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = os.strerror(error.errno).lower() if error.errno and error.errno > 0 else "no such address"
        raise MolvaError(f"Cannot listen on {host}:{port} ({cause}); choose another port with {flag}.") from None


def free_port(preferred: int = 0) -> int:
    try:
        with socket.create_server(("127.0.0.1", preferred)) as probe:
            return int(probe.getsockname()[1])
    except OSError:
        if not preferred:
            raise
        return free_port()


def lock_directory(folder: Path, role: str) -> IO[str]:
    """The lock lasts until the file is closed, or its process ends in any way. A later format is refused."""
    check_formats(folder)
    folder.mkdir(parents=True, exist_ok=True)
    file = (folder / f"{role}.lock").open("a")
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        file.close()
        raise MolvaError(f"Another `molva {role}` is using {folder}; stop it, or choose another --data.") from None
    stamp_format(folder)
    return file
