"""An install and a home folder that cannot be written to."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.support.systems import ROOT


@pytest.fixture
def python(tmp_path):
    """Runs Python in such an install. Permissions do not bind root, so files stand where the caches would be made."""
    install, home, scratch = tmp_path / "install", tmp_path / "home", tmp_path / "scratch"
    for package in ("topics", "processors", "sinks", "streams", "ops"):
        shutil.copytree(ROOT / package, install / package, ignore=shutil.ignore_patterns("__pycache__"))
    for module in list(install.rglob("__init__.py")):
        module.with_name("__pycache__").touch()
    home.touch()
    scratch.mkdir()
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("NUMBA_", "XDG_", "MOLVA_"))}
    environment |= {"HOME": str(home), "TMPDIR": str(scratch), "PYTHONPATH": str(install)}
    return lambda *arguments, **more: subprocess.run(
        [sys.executable, *arguments], cwd=tmp_path, env=environment | more, capture_output=True, text=True
    )


def test_a_command_on_files_compiles_its_kernels_and_leaves_nothing(python, tmp_path):
    assert "no locator available" in python("-c", "import processors.text.tokens").stderr
    cafe = {"name": "Blue Kettle", "address": "1 Main St", "city": "Springfield", "phone": "+1 202 555 0100"}
    (tmp_path / "o.ndjson").write_text("\n".join(json.dumps(cafe | {"id": id}) for id in "ab"))
    done = python("-m", "ops", "cluster", "o.ndjson")
    assert done.returncode == 0, done.stderr
    assert [json.loads(line)["cluster"] for line in done.stdout.splitlines()] == ["a", "a"]
    assert not list((tmp_path / "scratch").iterdir())


@pytest.mark.parametrize("role", ["worker", "serve"])
def test_a_role_keeps_its_kernels_in_its_data_directory(python, tmp_path, role):
    done = python("-m", "ops", role, "--data", "data", NUMBA_CACHE_DIR=str(tmp_path / "home" / "kernels"))
    assert "No brokers are given" in done.stderr
    assert list((tmp_path / "data" / "kernels").iterdir())
