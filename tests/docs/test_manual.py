"""The manual's examples run, its links lead somewhere, and it names every setting."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from textwrap import dedent

import msgspec
import pytest

from ops.sample import load_sample
from ops.settings import sections
from tests.support.systems import ROOT

PAGES = {
    str(path.relative_to(ROOT)): path.read_text("utf-8")
    for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
}
FENCED = re.compile(r"^ *```(.*?)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)


def examples(page):
    return [dedent(code) for marking, code in FENCED.findall(PAGES[page]) if marking == "sh test"]


@pytest.mark.skipif(not shutil.which("curl"), reason="the examples use curl")
@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)])
def test_the_examples_run(page, local, tmp_path):
    load_sample(local)
    (tools := tmp_path / "tools").mkdir()
    (tools / "molva").write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -m ops "$@"\n')
    (tools / "molva").chmod(0o755)
    (tools / ".curlrc").write_text('fail\nshow-error\nnoproxy = "*"\n')  # an answer of 400 or more fails the example
    (work := tmp_path / "work").mkdir()
    environment = {name: value for name, value in os.environ.items() if not name.startswith("MOLVA_")} | {
        "PATH": f"{tools}{os.pathsep}{os.environ['PATH']}",
        "PYTHONPATH": str(ROOT),
        "CURL_HOME": str(tools),
        "MOLVA_URL": local.url,
    }
    for code in examples(page):
        command = ["bash", "-euo", "pipefail", "-c", code]
        done = subprocess.run(command, cwd=work, env=environment, input="", capture_output=True, encoding="utf-8")
        assert done.returncode == 0, f"{code}\n{done.stdout[-1000:]}\n{done.stderr[-2000:]}"


def anchors(path):
    headings = re.findall(r"^#+ (.*)", FENCED.sub("", path.read_text("utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES)
def test_links_and_named_files_exist(page):
    prose = FENCED.sub("", PAGES[page])
    for file, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", re.sub("`[^`]*`", "", prose)):
        target = (ROOT / page).parent / file if file else ROOT / page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"
    named = re.findall(r"`((?:topics|processors|sinks|streams|ops|tests)/[a-z0-9_/.]*)`", prose)
    assert [name for name in named if not (ROOT / name).exists()] == []


def test_the_settings_page_has_every_setting_and_no_other():
    listed = set(re.findall(r"^\| `(\w+\.\w+)` \|", PAGES["docs/settings.md"], re.MULTILINE))
    real = {f"{name}.{field.name}" for name, model in sections().items() for field in msgspec.structs.fields(model)}
    assert listed == real
