import shutil
from dataclasses import replace

import numpy as np
import pytest

from navmetrics_ros import Paths, load_map
from navmetrics_ros.report.content import gather
from navmetrics_ros.report.drives import group_by_map, load_drives
from navmetrics_ros.report.outcomes import outcome, success_rates
from navmetrics_ros.scoring.scorer import Scored
from support.cli import navmetrics, refusal
from support.data import OFFICE
from support.studies import AWKWARD, labelled, on_route, write_folder, write_office_study

PLANNERS = (*AWKWARD, "$\\bad{$")


def report(out, *arguments):
    result = navmetrics("report", *arguments, "--out", out)
    assert result.exit_code == 0, result.output
    return out.read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    root = tmp_path_factory.mktemp("study")
    sim, real = write_office_study(root, planners=PLANNERS, routes=3, trials=2)
    report(root / "report.html", "--sim", *sim, "--real", *real, "--by", "planner")
    return root / "report.html"


@pytest.fixture(scope="module")
def ragged(tmp_path_factory):
    """Two maps, a jump, an episode with no map, one with nothing at all, and an exclusion."""
    office = load_map(OFFICE)
    driven = np.array([[0, 1, 1], [1, 2, 1], [2, 6, 6], [3, 7, 6]], dtype=float)
    paths = Paths(driven, np.empty((0, 2)), np.empty((0, 2)), breaks=(2,))
    hit = {"time": 1.0, "x": None, "y": None, "sensor": "bumper"}
    drives = [
        Scored(on_route(route, map_id=grid and grid.id, collision_events=(hit,)), paths, grid)
        for route, grid in enumerate((office, replace(office, origin=(5.0, 5.0, 0.0)), None))
    ]
    others = [on_route(8, ne_m=None), on_route(9, excluded="<i>wet floor</i>")]
    return write_folder(tmp_path_factory.mktemp("ragged") / "run", drives + others)


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("there is no Chromium on the PATH")
    flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture
def page(browser):
    """A page that must log nothing, and ask for nothing but its own file."""
    page, faults, requests = browser.new_page(), [], []
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: requests.append(request.url))
    yield page
    page.close()
    assert faults == []
    assert [url[:5] for url in requests if not url.startswith("data:")] == ["file:"]


@pytest.mark.parametrize("width", [1280, 360])
def test_the_page_fits_and_opens_on_the_answer(page, study, width):
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(study.as_uri())
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.locator(".card .gap").first.bounding_box()["y"] < 700
    assert set(page.locator("th.group").all_text_contents()) == {*PLANNERS, "all"}
    assert page.evaluate("document.scripts.length") == 1
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")


def test_episodes_sort_filter_and_open(page, study):
    page.goto(study.as_uri())
    for descending in (False, True):
        page.click("#episode-table th:has-text('NE (m)')")
        shown = page.locator("#episode-table td:nth-child(6)").all_text_contents()
        assert list(map(float, shown)) == sorted(map(float, shown), reverse=descending)
    assert len(shown) == 84

    page.click("#episode-table tbody tr .open")
    assert shown[0] in page.inner_text("dialog .facts")
    boxes = page.eval_on_selector_all("dialog use", "all => all.map(use => use.getBBox().width)")
    assert len(boxes) == 3 and all(boxes)
    page.keyboard.press("Escape")
    assert not page.is_visible("dialog")

    page.select_option("#group", "<script>")
    assert page.locator("#trajectories .lines:not([hidden])").count() == 12


def test_an_episode_without_a_position_opens_too(page, ragged, tmp_path):
    report(tmp_path / "report.html", ragged)
    page.goto((tmp_path / "report.html").as_uri())
    assert "<i>wet floor</i>" in page.inner_text("#method")
    page.click("#episode4 .open")
    assert page.is_visible("#no-picture")


def test_drives_are_grouped_by_map_and_a_jump_is_not_drawn(ragged):
    content = gather([ragged])
    maps = group_by_map(content, load_drives(content))
    assert [on_map.grid and on_map.grid.origin[0] for on_map in maps] == [-1, 5, None]
    tracks = [track.tolist() for track in maps[0].drives[0].tracks]
    assert tracks == [[[1, 1], [2, 1]], [[6, 6], [7, 6]]]


def test_figures_are_exported_in_three_formats(ragged, tmp_path):
    report(tmp_path / "report.html", ragged, "--figures", tmp_path)
    for name in ("success_radius", "failures", "trajectories_1", "trajectories_3"):
        for suffix, start in ((".pdf", b"%PDF"), (".svg", b"<?xml"), (".png", b"\x89PNG")):
            assert (tmp_path / name).with_suffix(suffix).read_bytes().startswith(start)


def test_runs_that_cannot_be_compared_stand_side_by_side(ragged, tmp_path):
    wide = write_folder(tmp_path / "wide", [on_route(0, robot_radius=0.5)])
    assert "different robot_radius" in report(tmp_path / "report.html", ragged, wide)
    out = "--out", tmp_path / "refused.html"
    assert "robot_radius" in refusal("report", "--sim", ragged, "--real", wide, *out)
    assert "results folder" in refusal("report", *out)


def test_folders_are_grouped_by_label(study):
    content = gather(sorted((study.parent / "sim").iterdir()), by=["planner"])
    assert {run.name: len(run.episodes) for run in content.runs} == dict.fromkeys(PLANNERS, 6)


def test_success_against_radius_is_strict():
    episodes = [on_route(0, ne_m=ne_m) for ne_m in (0.1, 0.2, 0.5, None)]
    least, most = success_rates(episodes, np.ones(4), np.array([0.1, 0.2, 0.21, 9]))
    assert least.tolist() == [0, 0.25, 0.5, 0.75]
    assert most.tolist() == [0.25, 0.5, 0.75, 1]


def test_the_radius_curve_obeys_the_rule_of_success():
    never = [on_route(0, flags=("route_unfinished",)), on_route(1, ne_m=None, end_reason="aborted")]
    assert np.ravel(success_rates(never, np.ones(2), np.array([9.0]))).tolist() == [0, 0]


def test_the_radius_curve_passes_through_the_stated_rate(tmp_path):
    failures = [replace(on_route(1, ne_m=0.5), episode_id=f"ep{trial}") for trial in range(3)]
    uneven = write_folder(tmp_path / "uneven", [on_route(0), *failures])
    run, _ = gather([uneven, write_folder(tmp_path / "even", [on_route(0), on_route(1)])]).runs
    rates, _ = success_rates(*run.averaged, np.array([0.2]))
    assert rates[0] == pytest.approx(run.figures["sr"].mean) == 0.5


def test_folders_that_cannot_be_compared_are_not_pooled_by_a_label(tmp_path):
    a = write_folder(tmp_path / "a", labelled([on_route(0)], planner="x"))
    b = write_folder(tmp_path / "b", labelled([on_route(0, ne_m=2, robot_radius=0.5)], planner="x"))
    runs = gather([a, b], by=["planner"]).runs
    assert {run.name: run.figures["sr"].mean for run in runs} == {"a: x": 1, "b: x": 0}


@pytest.mark.parametrize(
    ("fields", "warning"),
    [
        ({"robot_radius": 0.5}, "different robot_radius"),
        ({"success_radius": 0.5}, "rescored here at 0.2 m"),
        ({"pose_source": "ground_truth", "ne_estimated_m": 0.1}, "source of their poses"),
        ({"shortest_path_source": "nav2"}, "source of l"),
    ],
)
def test_pooled_and_unlike_folders_are_named(tmp_path, fields, warning):
    episodes = labelled([on_route(0), on_route(1), on_route(2, **fields)], planner="x")
    folders = [write_folder(tmp_path / at, [e]) for at, e in zip("abc", episodes, strict=True)]
    unlike, pooled, *_ = gather(folders, by=["planner"]).notes
    assert warning in unlike
    assert pooled == "x: The figures pool a, b and c."
    assert not any("like with like" in note for note in gather(folders[:1]).notes)


def test_the_believed_and_the_measured_end_are_drawn(page, tmp_path):
    ends = {"goal": (4.0, 1.0, 0.0), "final": (4.0, 2.0, 0.0), "final_estimated": (4.1, 1.0, 0.0)}
    lost = on_route(0, ne_m=1.0, ne_estimated_m=0.1, pose_source="scan", **ends)
    folder = write_folder(tmp_path / "run", [lost, on_route(1, final=(0.0, 0.0, 0.0))])
    report(tmp_path / "report.html", folder, "--figures", tmp_path)
    page.goto((tmp_path / "report.html").as_uri())
    assert page.get_attribute("#marks1 .error", "d") == "M4.00,-2.00 4.10,-1.00"
    assert page.get_attribute("#marks1 .believed", "d").startswith("M4.10,-1.00")
    assert page.locator("#marks2 .believed").count() == 0
    assert "believed end" in (tmp_path / "trajectories.svg").read_text()
    assert outcome(lost) == "mislocalised"


def test_an_id_that_two_folders_share_keeps_each_path(tmp_path):
    for y in (1, 2):
        paths = Paths(np.array([[0.0, 0, y], [1, 1, y]]), np.empty((0, 2)), np.empty((0, 2)))
        episode = replace(on_route(y), episode_id="ep0")
        write_folder(tmp_path / str(y), [Scored(episode, paths, None)])
    real = write_folder(tmp_path / "real", [on_route(1)])
    drives = load_drives(gather([], sim=[tmp_path / "1", tmp_path / "2"], real=[real]))
    assert [drive.tracks[0][0, 1] for drive in drives[:2]] == [1, 2]
