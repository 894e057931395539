"""Where numba keeps compiled kernels. It refuses to import a module of kernels unless it has a folder to write to."""

import atexit
import os
import shutil
import tempfile
from collections.abc import MutableMapping
from contextlib import suppress
from pathlib import Path

import platformdirs

import processors

_VARIABLE = "NUMBA_CACHE_DIR"


def ensure_kernel_cache(data: Path | None, environment: MutableMapping[str, str] = os.environ) -> None:
    """Where none of numba's own places is writable, name the data directory, or else a temporary folder.

    Call it before numba is imported. Child processes inherit the choice.
    """
    named = [Path(environment[_VARIABLE])] if environment.get(_VARIABLE) else []
    usual = Path(processors.__file__).with_name("__pycache__"), platformdirs.user_cache_path("numba")
    if any(map(_is_writable, (*named, *usual))):
        return
    if data and _is_writable(data / "kernels"):
        environment[_VARIABLE] = str(data.resolve() / "kernels")
        return
    with suppress(OSError):  # most commands use no kernel
        # A new, private folder, since numba runs what it finds there.
        environment[_VARIABLE] = folder = tempfile.mkdtemp(prefix="molva-kernels-")
        atexit.register(shutil.rmtree, folder, ignore_errors=True)


def _is_writable(folder: Path) -> bool:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return False
    return True
