import csv
import io
import json
import shutil
import subprocess

import pytest

from navmetrics_ros.analysis.comparison import compare
from navmetrics_ros.analysis.formats import render
from navmetrics_ros.analysis.formats.latex import escape
from support.cli import navmetrics, refusal
from support.studies import AWKWARD, labelled, on_route, write_folder


@pytest.fixture(scope="module")
def awkward():
    sim, real = (
        [
            each
            for name in AWKWARD
            for each in labelled([on_route(r, ne_m=ne_m) for r in AWKWARD], planner=name)
        ]
        for ne_m in (0.1, 1.0)
    )
    return compare(sim, real, by="planner", names=("[sim]", "*r\\eal$"))


def test_labels_stay_text_in_the_table_and_json(awkward):
    assert all(f"planner: {name}\n" in render(awkward, "table") for name in AWKWARD)
    assert {g["name"] for g in json.loads(render(awkward, "json"))["groups"]} == set(AWKWARD)


def test_csv_holds_no_formula_and_keeps_negative_numbers(awkward):
    rows = list(csv.DictReader(io.StringIO(render(awkward, "csv"))))
    assert {row["group"] for row in rows} == {*AWKWARD, "'=1+1", "all"} - {"=1+1"}
    assert {r["mean"] for r in rows if (r["side"], r["metric"]) == ("gap", "sr")} == {"-1.0"}


def test_markdown_escapes_labels(awkward):
    text = render(awkward, "markdown")
    for cell in ("&lt;script&gt;", "=1+1", r"50%\_a&amp;b", "naïve", r"\[red\]", r"a\|b"):
        assert f"| {cell} |" in text


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
@pytest.mark.parametrize("job", ["table.tex", "paper.tex"])
def test_latex_compiles_alone_and_in_a_paper(awkward, tmp_path, job):
    (tmp_path / "table.tex").write_text(render(awkward, "latex"), encoding="utf-8")
    characters = "\n\n".join(escape(chr(code)) for code in (*range(32, 0x400), 0x4E2D, 0x1F916))
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{table}"
        f"\n{characters}\n\\typeout{{reached the end}}\\end{{document}}",
        encoding="utf-8",
    )
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", job]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, check=False)
    assert done.returncode == 0, done.stdout[-800:]
    assert (b"reached the end" in done.stdout) == (job == "paper.tex")


@pytest.fixture
def folders(tmp_path):
    return [
        write_folder(tmp_path / name, [on_route(route, ne_m=ne_m) for route in range(4)])
        for name, ne_m in (("a", 0.1), ("b", 0.15), ("c", 1.0))
    ]


def test_a_side_takes_several_folders_in_either_spelling(folders, tmp_path):
    a, b, c = folders
    navmetrics("compare", "--sim", a, b, "--real", c, "--out", tmp_path / "one.json")
    navmetrics("compare", f"--sim={a}", "--real", c, "--sim", b, "--out", tmp_path / "two.json")
    found = json.loads((tmp_path / "one.json").read_text())
    assert found == json.loads((tmp_path / "two.json").read_text())
    assert found["overall"]["episodes"] == [8, 4]


def test_two_plain_folders_are_never_called_real(folders):
    assert "c minus a" in navmetrics("compare", folders[0], folders[2]).output
    assert "new minus old" in navmetrics("compare", *folders[:2], "--names", "old", "new").output


def test_bad_arguments_are_refused(folders, tmp_path):
    a, b, _ = folders
    record = (a / "episodes.jsonl").read_bytes()
    assert "two sides" in refusal("compare", a)
    assert "--real" in refusal("compare", "--sim", a, b)
    assert "not a results folder" in refusal("compare", a, tmp_path / "nowhere")
    assert "above 0" in refusal("compare", a, b, "--success-radius", "nan")
    assert "results folder" in refusal("compare", a, b, "--out", a / "episodes.jsonl")
    assert (a / "episodes.jsonl").read_bytes() == record
