import csv
import json

import pytest
from pytest import approx

from navmetrics_ros import load_results
from navmetrics_ros.core.settings import Settings
from navmetrics_ros.results.folder import ResultsFolder
from support.cli import navmetrics, refusal
from support.records import save_rows, scored, table_rows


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


@pytest.mark.parametrize(
    ("fields", "belief"),
    [
        ({"pose_source": "scan", "ne_m": 0.5, "ne_estimated_m": 0.02}, 0.02),
        ({"ne_estimated_m": 0.02, "flags": ("scan_contradicts",)}, 0.02),
        ({"ne_m": 0.03, "flags": ("scan_undecided",)}, 0.03),
        ({"flags": ("end_unseen",)}, None),
    ],
)
def test_a_tape_outranks_every_witness_and_keeps_the_belief(tmp_path, fields, belief):
    ResultsFolder(tmp_path).add([scored(1, **fields)], Settings())
    for ne in ("45cm", "15cm"):
        navmetrics("annotate", tmp_path, 1, "--ne", ne)
    (episode,) = load_results(tmp_path)
    assert (episode.ne_m, episode.success, episode.ne_estimated_m) == (0.15, True, belief)
    assert not [flag for flag in episode.flags if flag.startswith("scan")]


def test_an_old_copy_of_the_table_undoes_nothing(folder):
    rows = table_rows(folder)
    navmetrics("annotate", folder, 1, "--ne", "45cm", "--collisions", 2)
    navmetrics("annotate", folder, 3, "--note", "newer")
    rows[1]["note"] = "typed"
    result = navmetrics("annotate", folder, "--csv", save_rows(folder, rows))
    assert [(e.ne_m, e.collisions, e.note) for e in load_results(folder)] == [
        (0.45, 2, None),
        (0.123456789, 0, "typed"),
        (0.123456789, 0, "newer"),
    ]
    assert "keeps its ne_m of 0.45" in result.output


def test_an_edit_back_to_an_earlier_value_and_an_emptied_cell_count(folder):
    navmetrics("annotate", folder, 1, "--collisions", 2, "--note", "a", "--exclude", "door")
    rows = table_rows(folder)
    rows[0] |= {"collisions": "0", "note": "", "excluded": ""}
    navmetrics("annotate", folder, "--csv", save_rows(folder, rows))
    first = load_results(folder)[0]
    assert (first.collisions, first.note, first.excluded) == (0, None, None)


@pytest.mark.parametrize(
    "edit",
    [{"success": "false"}, {"path_length_m": "5.5"}, {"end_reason": "aborted"}, {"ne_m": ""}],
)
def test_an_edit_that_cannot_be_annotated_is_refused(folder, edit):
    rows = table_rows(folder)
    rows[1] |= {"note": "typed", **edit}
    assert f"line 3: {min(edit)}" in refusal("annotate", folder, "--csv", save_rows(folder, rows))
    assert not (folder / "annotations.jsonl").exists()


def test_what_a_spreadsheet_respells_is_no_edit(folder):
    rows = [
        row | {"success": "TRUE", "spl": "0,80", "timeout": "6E+02"} for row in table_rows(folder)
    ]
    rows[0] |= {"note": "typed", "timed_out": "FALSCH"}
    rows = [{name.replace("_", " ").title(): cell for name, cell in row.items()} for row in rows]
    result = navmetrics("annotate", folder, "--csv", save_rows(folder, rows))
    assert [episode.note for episode in load_results(folder)] == ["typed", None, None]
    assert "differs from the record in timed_out," in result.output


def test_a_copy_cut_down_to_a_few_columns_makes_no_tape_of_a_computed_ne(folder):
    rows = [{k: row[k] for k in ("episode_id", "ne_m", "note")} for row in table_rows(folder)]
    rows[0]["ne_m"] = "0.3"
    navmetrics("annotate", folder, "--csv", save_rows(folder, rows))
    assert [episode.pose_source for episode in load_results(folder)] == ["measured", "tf", "tf"]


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
