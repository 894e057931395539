"""The files that docs/extending.md shows work when they are added to the source."""

import os
import re
import shutil
import subprocess
import sys

from tests.support.systems import ROOT

TRIAL = """
from processors.matching.profiles import profiles
from tests.support.systems import LocalSystem
from topics.catalogue import DOCUMENTS
from topics.complaints import COMPLAINTS, Complaint
from topics.graph import STAGES, Node

STAGES.append({node})
with LocalSystem("data", partitions=1) as system:
    firm = dict(country="PL", city="Toruń", address="ul. Lipowa 7")
    names = "Latarnia", "Piekarnia Latarnia spółka z ograniczoną odpowiedzialnością"
    system.publish("objects", [firm | dict(id=n, name=name) for n, name in enumerate(names)])
    system.publish("reviews", [dict(id="a", rating=1, text="Keine Zeitungen", lang="de"), dict(id="b", rating=5)])
    complaints, send = [], system.runner.send

    def listen(messages):
        messages = list(messages)
        complaints.extend(COMPLAINTS.decode(m)[0] for m in messages if m.topic == "complaints")
        return send(messages)

    system.runner.send = listen
    system.settle()
    assert system.search("Zeitung") == ["a"]
    assert "PL" in profiles() and system.find("objects", "1")["members"] == ["0", "1"]
    system.delete("reviews", "a")
    system.settle()
    assert complaints == [("review:a", Complaint(None, "Keine Zeitungen")), ("review:a", None)], complaints
"""

SECTION_TRIAL = """
from processors.desk.rules import Rules
from processors.matching.rules import Rules as ImportedByKinds
from processors.rules import RuleSet, parse_rules, subjects

assert "desk" in subjects() and RuleSet().get(Rules).stars == 2 and RuleSet().get(ImportedByKinds).car
assert parse_rules(b"[desk]\\nstars = 3").get(Rules).stars == 3
"""


def test_a_language_a_country_and_a_stage_are_added_as_the_page_says(tmp_path):
    for package in ("topics", "processors", "sinks", "streams", "ops", "tests/support"):
        # A test beside this one may be writing a compiled file under a name that it is about to change.
        shutil.copytree(ROOT / package, tmp_path / package, ignore=shutil.ignore_patterns("*.tmp.*", "*.pyc*"))
    page = (ROOT / "docs/extending.md").read_text("utf-8")
    for path, content in re.findall(r"^```\w+\n# (\S+)\n(.*?)^```", page, re.MULTILINE | re.DOTALL):
        (tmp_path / path).write_text(content, "utf-8")
    command = [sys.executable, "-c", TRIAL.format(node=re.search(r"^Node\(.*", page, re.MULTILINE)[0])]
    done = subprocess.run(command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": "."}, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_a_folder_with_rules_is_a_section_of_the_rule_set(tmp_path):
    shutil.copytree(ROOT / "processors", tmp_path / "processors", ignore=shutil.ignore_patterns("__pycache__"))
    (folder := tmp_path / "processors/desk").mkdir()
    (folder / "rules.py").write_text("import msgspec\nclass Rules(msgspec.Struct):\n    stars: int\n")
    (folder / "rules.toml").write_text("stars = 2")
    command, environment = [sys.executable, "-c", SECTION_TRIAL], os.environ | {"PYTHONPATH": str(ROOT)}
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
