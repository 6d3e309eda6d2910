import csv
import json

import pytest
from pytest import approx

from navmetrics_ros import load_results
from navmetrics_ros.results.folder import ResultsFolder
from navmetrics_ros.settings import Settings
from support.cli import navmetrics, refusal
from support.records import scored


@pytest.fixture
def folder(tmp_path):
    episodes = [scored(number, ne_m=0.123456789, collisions=0) for number in (1, 2, 3)]
    ResultsFolder(tmp_path / "run").add(episodes, Settings())
    return tmp_path / "run"


def test_a_tape_measure_rescores_and_the_original_is_kept(folder):
    original = (folder / "episodes.jsonl").read_bytes()
    assert navmetrics("annotate", folder, "2", "--ne", "31 cm", "--collisions", 2).exit_code == 0
    episode = load_results(folder)[1]
    assert (episode.ne_m, episode.ne_estimated_m) == approx((0.31, 0.123456789))
    assert (episode.pose_source, episode.success, episode.spl) == ("measured", False, 0)
    assert (episode.collisions, episode.intervention) == (2, True)
    assert (folder / "episodes.jsonl").read_bytes() == original
    assert json.loads((folder / "summary.json").read_text())["sr"] == approx(2 / 3)


def test_an_exclusion_is_shown_and_can_be_lifted(folder):
    navmetrics("annotate", folder, "last", "--exclude", "[red]door shut")
    assert "Excluded ep00000000000003: [red]door shut" in navmetrics("summary", folder).output
    navmetrics("annotate", folder, "ep00000000000003", "--include")
    assert not any(episode.excluded for episode in load_results(folder))


@pytest.mark.parametrize(
    "text",
    [
        'episode,ne_m,collisions,note,exclude\n1,0.25,1,"a, b",\n3,,,,flat battery\n',
        "\ufeffEpisode;NE (m);Collisions;Notes;Exclude\r\n"
        "1;0,25;1,0;a, b;no\r\n;;;;\r\n3;n/a;;;flat battery\r\n",
        "Trials of Monday\n\nid\texclude\tnote\tne\tcollisions\n"
        "3\tflat battery\n1\t\ta, b\t25 cm\t1\n",
    ],
)
def test_a_table_as_spreadsheets_save_it(folder, tmp_path, text):
    (tmp_path / "tape.csv").write_bytes(text.encode())
    assert navmetrics("annotate", folder, "--csv", tmp_path / "tape.csv").exit_code == 0
    assert [(e.ne_m, e.collisions, e.note, e.excluded) for e in load_results(folder)] == [
        (0.25, 1, "a, b", None),
        (0.123456789, 0, None, None),
        (0.123456789, 0, None, "flat battery"),
    ]


@pytest.mark.parametrize(
    ("cell", "source"), [("0.15", "measured"), ("0.12", "tf"), ("0.12 m", "measured")]
)
def test_in_an_edited_episodes_csv_only_the_edits_count(folder, cell, source):
    with (folder / "episodes.csv").open(newline="") as stream:
        rows = [row | {"ne_m": "0.1235"} for row in csv.DictReader(stream)]
    rows[1]["ne_m"] = cell
    with (folder / "episodes.csv").open("w", newline="") as stream:
        writer = csv.DictWriter(stream, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    result = navmetrics("annotate", folder, "--csv", folder / "episodes.csv")
    assert ("may be the stored 0.1235 rounded" in result.output) == (source == "tf")
    assert [episode.pose_source for episode in load_results(folder)] == ["tf", source, "tf"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("episode,ne_m\n1,0.1\n9,0.1\n", "line 3: No episodes match '9'"),
        ("episode,ne_m\n1,0.1\n2,-1\n", "line 3: '-1' is no distance"),
        ("episode,ne_m\n1,0,25\n", "more cells than the header"),
        ("episode,ne_m\n1,0.1\n1,0.2\n", "An earlier line says otherwise"),
        ("episode,collisions\n1,1.5\n", "no number of collisions"),
        ("episode,exclude\n1,yes\n", "Write the reason"),
        ("episode,note,ne_cm\n1,a,18\n", "NE is in metres"),
        ("1,0.2\n", "no header row"),
    ],
)
def test_a_doubtful_table_changes_nothing(folder, tmp_path, text, cause):
    (tmp_path / "tape.csv").write_text(text)
    assert cause in refusal("annotate", folder, "--csv", tmp_path / "tape.csv")
    assert not (folder / "annotations.jsonl").exists()
