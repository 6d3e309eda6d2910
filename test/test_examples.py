"""The pages on arrays and simulators run as they are printed."""

import re
import shlex
import subprocess
import sys

from navmetrics_ros import load_results
from support.cli import navmetrics
from support.data import ROOT


def blocks(page, language):
    found = re.findall(r"^```(\w*)\n(.*?)^```", (ROOT / page).read_text(), re.DOTALL | re.MULTILINE)
    return [text for kind, text in found if kind == language]


def test_the_simulator_guide_gives_its_table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "sample", "examples":
        (tmp_path / name).symlink_to(ROOT / name)
    simulate, *commands = "".join(blocks("docs/guides/simulator.md", "sh")).splitlines()
    _, *arguments, _, log = shlex.split(simulate)
    (tmp_path / log).write_bytes(subprocess.check_output([sys.executable, *arguments]))
    results = [navmetrics(*shlex.split(command)[1:]) for command in commands]
    assert [each.exit_code for each in results] == [0] * 4
    printed = " ".join(results[2].output.split())
    (table,) = blocks("docs/guides/simulator.md", "")
    for row in table.splitlines()[2:]:
        assert " ".join(row.split()) in printed


def test_the_python_examples_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for code in blocks("docs/trajectories.md", "python"):
        exec(code, {})
    assert capsys.readouterr().out == "0.0 True 0.8\n"
    assert [each.labels["trial"] for each in load_results("sim")] == ["0", "1"]
