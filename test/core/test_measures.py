import json
import os
import shutil
import subprocess
import sys
from dataclasses import fields

from navmetrics_ros import Episode
from navmetrics_ros.core.measures import DERIVED, TABLE, derived_values
from support.data import ROOT
from support.studies import on_route, write_folder

ENTRY = """
    Measure(
        "detour_m", "Detour", "amount", "lower", "How much farther than the shortest path.",
        unit="m", value=lambda e: e.path_length_m - e.shortest_path_m, main=True, margin=0.1,
    ),"""
COMMANDS = """
import json
from click.testing import CliRunner
from navmetrics_ros import load_results
from navmetrics_ros.cli.main import main
from navmetrics_ros.core.measures import derived_values

lines = {
    "summary": "summary b",
    "summary json": "summary b --json",
    **{style: f"compare a b --format {style}" for style in "table json csv markdown latex".split()},
    "gate": "gate b --baseline a --max-detour 3",
    "report": "report a b",
}
said = {name: CliRunner().invoke(main, line).output for name, line in lines.items()}
print(json.dumps(said | {"values": derived_values(load_results("b")[0])}))
"""


def test_keys_are_unique_and_a_derived_measure_hides_no_field():
    assert len({measure.key for measure in TABLE}) == len(TABLE)
    assert not {measure.key for measure in DERIVED} & {each.name for each in fields(Episode)}


def test_an_episode_outside_a_measures_mean_has_no_value():
    assert derived_values(on_route(0))["nav2_efficiency"] == 0.8
    assert derived_values(on_route(0, end_reason="aborted"))["nav2_efficiency"] is None


def test_one_entry_in_the_table_shows_in_every_output(tmp_path):
    package = shutil.copytree(ROOT / "navmetrics_ros", tmp_path / "navmetrics_ros")
    table, opening = package / "core/measures.py", "TABLE: tuple[Measure, ...] = ("
    table.write_text(table.read_text().replace(opening, opening + ENTRY))
    for name, driven_m in (("a", 10.0), ("b", 12.0)):
        write_folder(tmp_path / name, [on_route(i, path_length_m=driven_m) for i in range(14)])
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}
    command = [sys.executable, "-c", COMMANDS]
    said = json.loads(subprocess.check_output(command, cwd=tmp_path, env=environment))

    assert said["values"]["detour_m"] == json.loads(said["summary json"])["detour_m"] == 4
    assert json.loads(said["json"])["overall"]["gap"]["detour_m"]["mean"] == 2
    assert "gap,detour_m,2.0," in said["csv"]
    assert all("Detour (m)" in said[name] for name in ("summary", "table", "markdown", "latex"))
    assert "FAIL     Detour at most 3 m" in said["gate"]
    assert "FAIL     Detour against the baseline" in said["gate"]
    page = (tmp_path / "report.html").read_text()
    assert "Detour (m)" in page and "How much farther than the shortest path." in page
