"""The page in Chromium, opened from a file."""

import base64
import csv
import io
import json
import shlex
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from navmetrics_ros import Scorer, load_map, load_results
from navmetrics_ros.report import listing
from navmetrics_ros.scoring.scorer import Scored
from support.cli import navmetrics
from support.data import OFFICE, ROOT
from support.reports import PLANNERS, paths_of, report
from support.studies import labelled, on_route, write_folder

HOSTILE = '</script><img src=x onerror="console.log(1)">'
ROWS = "#episode-table tbody tr"


def drive(y, end_x=9.0, *, cause=None, labels=None, **fields):
    """Along the line y at 0.5 m/s from x = 1, towards x = 9. A cause shows at its end."""
    duration_s, office = 2 * (end_x - 1), load_map(OFFICE)
    event = {"time": 100 + duration_s, "x": end_x, "y": y, "kind": cause, "evidence": HOSTILE}
    episode = on_route(
        y,
        start=(1.0, y, 0.0),
        goal=(9.0, y, None),
        final=(end_x, y, 0.0),
        ne_m=9 - end_x,
        start_time=100.0,
        duration_s=duration_s,
        events=(event,) if cause else (),
        map_id=office.id,
        **fields,
    )
    (episode,) = labelled([replace(episode, cause=cause)], **labels or {})
    return Scored(episode, paths_of([[0, 1, y], [duration_s, end_x, y]]), office)


@pytest.fixture(scope="module")
def sides(tmp_path_factory):
    root, aborted = tmp_path_factory.mktemp("sides"), {"end_reason": "aborted"}
    aborted["nav2_status"] = "aborted"
    bag = {"recording": "/bags/it's $HOME", "recording_offset_s": 12.5}
    sim = [drive(y, labels={"floor": "dry"}) for y in (2.0, 4.0, 4.5, 7.0)]
    real = [
        drive(2.0, labels={"floor": "dry"}, nav2_status="succeeded"),
        drive(4.0, 5.0, cause="blocked", labels={"floor": HOSTILE}, **aborted, **bag),
        drive(4.5, 5.2, cause="stuck", labels={"floor": "dry"}, **aborted),
        drive(7.0, 8.0, cause="blocked", labels={"floor": "=1+1"}, **aborted),
        drive(6.0, 3.0, end_reason="preempted", nav2_status="aborted"),
    ]
    report(root / "report.html", write_folder(root / "sim", sim), write_folder(root / "real", real))
    return root / "report.html"


@pytest.fixture
def show(page, tmp_path):
    def show(*arguments):
        report(tmp_path / "report.html", *arguments)
        page.goto((tmp_path / "report.html").as_uri())

    return show


def column(page, title):
    at = page.locator("#episode-table th").all_text_contents().index(title) + 1
    return page.locator(f"{ROWS} td:nth-child({at})").all_text_contents()


def lines(page, section):
    """How many driven lines a section's pictures hold."""
    paths = page.eval_on_selector_all(f"{section} [data-run]", "x => x.map(p => p.outerHTML)")
    return sum(path.count("M") for path in paths)


def choose(page, name, value):
    page.select_option(f'#filters [aria-label="{name}"]', label=value)


def facts(page):
    parts = (page.locator(f".facts {part}").all_text_contents() for part in ("dt", "dd"))
    return dict(zip(*parts, strict=True))


def chart_text(page, name):
    source = page.get_attribute(f'[data-name="{name}"] img', "src")
    svg = ElementTree.fromstring(base64.b64decode(source.partition(",")[2]))
    return " ".join(each.text for each in svg.findall(".//{*}text"))


def counts(page, panel):
    """Each row's name and counts, over all the panel's tables."""
    found = {}
    read = "rows => rows.map(row => [...row.cells].map(cell => cell.dataset.value))"
    for name, *values in page.eval_on_selector_all(f"{panel} tbody tr", read):
        found.setdefault(name, []).extend(map(int, values))
    return found


def saved(page, within, kind):
    with page.expect_download() as download:
        page.locator(f"{within} .save button", has_text=kind).first.click()
    return download.value.path().read_bytes()


def pixels(locator):
    return np.asarray(Image.open(io.BytesIO(locator.screenshot())).convert("RGB"), dtype=int)


@pytest.mark.parametrize("width", [1280, 360])
def test_the_page_fits_and_opens_on_the_answer(page, study, width):
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(study.as_uri())
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.locator(".card .gap").first.bounding_box()["y"] < 700
    assert set(page.locator("th.group").all_text_contents()) == {*PLANNERS, "all"}
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    outcome = page.locator(f"{ROWS} .outcome").first.bounding_box()
    assert outcome["x"] + outcome["width"] < width

    page.locator(f"{ROWS} a").first.click()
    assert page.evaluate("$('dialog').scrollWidth <= $('dialog').clientWidth")
    assert page.locator("#sentence").bounding_box()["y"] < 200


def test_episodes_sort(page, study):
    page.goto(study.as_uri())
    for descending in (False, True):
        page.click("#episode-table th:has-text('NE (m)')")
        shown = list(map(float, column(page, "NE (m)")))
        assert shown == sorted(shown, reverse=descending) and len(shown) == 84
    choose(page, "planner", "<script>")
    assert column(page, "planner") == ["<script>"] * 12 and lines(page, "#trajectories") == 12


@pytest.mark.parametrize(
    ("filters", "numbers", "troubled"),
    [
        ({"Outcome": "any failure"}, "2345", 3),
        ({"Outcome": "preempted"}, "5", 0),
        ({"Cause": "blocked"}, "24", 2),
        ({"Route": "4.5"}, "33", 1),
        ({"floor": HOSTILE}, "2", 1),
        ({"Run": "real", "floor": "dry"}, "13", 1),
        ({"Run": "sim", "Cause": "stuck"}, "", 0),
    ],
)
def test_filters_act_on_the_table_and_the_maps(page, sides, filters, numbers, troubled):
    page.goto(sides.as_uri())
    for name, value in filters.items():
        choose(page, name, value)
    assert column(page, "#") == list(numbers)
    assert page.inner_text("#matches").startswith(f"{len(numbers)} of 9 episodes")
    assert lines(page, "#trajectories") == len(numbers)
    assert lines(page, "#routes") == len(numbers.replace("5", ""))
    assert sum(map(int, page.locator("#trouble .spot text").all_text_contents())) == troubled
    page.click("#clear")
    assert len(column(page, "#")) == lines(page, "#trajectories") == 9


def test_causes_are_compared_and_lead_to_their_place(page, sides):
    page.goto(sides.as_uri())
    assert counts(page, "#causes") == {"blocked": [0, 2], "stuck": [0, 1], "preempted": [0, 1]}
    assert page.locator("#trouble tbody .link").all_text_contents() == ["(5.1, 4.3)", "(8.0, 7.0)"]
    page.locator("#trouble .spot").first.click()
    assert column(page, "#") == ["2", "3"]
    page.click("#causes button:has-text('blocked')")
    assert column(page, "#") == ["2", "4"]


def test_an_episode_has_its_story_its_link_and_its_neighbours(page, sides):
    page.goto(sides.as_uri() + "#folder=real&episode=2")
    assert page.inner_text("#episode-title") == "Episode 2 of real"
    assert page.inner_text("#sentence").startswith("Failure: at 8.0 s an obstacle stopped")
    assert page.inner_text("#events") == f"8.0 s, blocked: {HOSTILE}"
    shown = {"Recording": "/bags/it's $HOME", "Starts in it at": "12.5 s", "floor": HOSTILE}
    assert shown.items() <= facts(page).items()
    play = shlex.split(page.locator("#commands code").last.inner_text())
    assert play == ["ros2", "bag", "play", "/bags/it's $HOME", "--start-offset", "12.500"]
    speed, to_go = (page.locator(f"#timeline .{x}").bounding_box() for x in ("speed", "to-go"))
    event = page.locator("#timeline .event").bounding_box()
    assert speed["height"] < 10 < to_go["height"]
    assert event["x"] < to_go["x"] + to_go["width"] < event["x"] + event["width"]

    page.click("#next")
    assert page.url.endswith("episode=3") and "stuck" in page.inner_text("#events")
    page.keyboard.press("Escape")
    page.wait_for_url(sides.as_uri())
    choose(page, "Cause", "blocked")
    page.locator(ROWS).last.click()
    assert page.is_disabled("#next") and page.inner_text("#position") == "2 of 2"
    page.keyboard.press("ArrowLeft")
    assert page.inner_text("#episode-title") == "Episode 2 of real"
    page.goto(sides.as_uri() + "#folder=real&episode=99")
    page.wait_for_selector("#no-such-episode")


def test_verdicts_are_shown_and_explained(page, sides):
    page.goto(sides.as_uri())
    assert column(page, "Nav2")[4:] == ["succeeded"] + ["aborted"] * 4
    assert "A new goal replaced this one" in page.inner_text("#endings")
    assert "The navigator gave up" in page.inner_text("#endings")
    assert "canceled if the goal was withdrawn" in page.inner_text("#method")


def test_a_click_near_a_path_opens_it_and_a_double_click_leaves_it_open(page, sides):
    page.set_viewport_size({"width": 1600, "height": 900})
    page.goto(sides.as_uri())
    path = page.locator("#trajectories [data-run='0']")
    path.scroll_into_view_if_needed()
    box = path.bounding_box()
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] - 8)
    assert page.inner_text("#episode-title") == "Episode 4 of sim"
    page.mouse.click(5, 400)
    assert not page.is_visible("dialog")
    page.locator(f"{ROWS} td:first-child").first.dblclick()
    assert page.is_visible("dialog") and page.inner_text("#episode-title") == "Episode 1 of sim"


def test_the_scale_is_true_and_neither_side_hides_the_other(page, sides):
    page.goto(sides.as_uri())
    choose(page, "Route", "2.0")
    length = "path => path.getBBox().width"
    bar, path = (
        page.eval_on_selector(f"#routes {x}", length) for x in (".scale path", "[data-run]")
    )
    assert page.text_content("#routes .scale text") == "2 m"
    assert bar / path == pytest.approx(2 / 8, rel=0.01)
    shown = pixels(page.locator("#routes .picture"))
    blueness = shown[..., 2] - shown[..., 0]
    assert (blueness > 60).any(axis=0).sum() > 0.9 * path
    assert (blueness < -40).any(axis=0).sum() > 0.4 * path


def test_figures_and_tables_are_saved(page, sides):
    page.goto(sides.as_uri())
    choose(page, "Cause", "blocked")

    def table(within):
        return list(csv.DictReader(io.StringIO(saved(page, within, "CSV").decode("utf-8-sig"))))

    assert [(x["Episode"], x["NE (m)"]) for x in table("#episodes")] == [("2", "4"), ("4", "1")]
    assert table("#causes")[0] == {"Cause": "blocked", "sim": "0", "real": "2"}
    assert [x["Value"] for x in table("#answer") if x["Measure"] == "SR"] == [
        "1.00",
        "0.25",
        "-0.75",
    ]
    assert page.evaluate("['=1+1', '-0.75'].map(csvCell)") == ['"\'=1+1"', '"-0.75"']
    for within in ("#trajectories", "#trouble", '[data-name="failures"]'):
        assert ElementTree.fromstring(saved(page, within, "SVG")).tag.endswith("svg")
        picture = Image.open(io.BytesIO(saved(page, within, "PNG"))).convert("L")
        assert picture.width > 900 and picture.getextrema()[0] < 100


def test_the_dark_theme_follows_the_system_and_is_not_printed(page, sides):
    page.emulate_media(color_scheme="dark")
    page.goto(sides.as_uri())
    parts = [page.locator(x).first for x in (".card", ".charts figure", "#trajectories figure")]
    assert all(np.median(pixels(part)) < 50 for part in parts)
    page.emulate_media(media="print")
    assert all(np.median(pixels(part)) > 200 for part in parts)
    page.emulate_media(media="screen")
    page.click("#theme")
    assert np.median(pixels(parts[0])) > 200


def test_it_prints_whole(page, show, tmp_path):
    flags = ("odometry_noisy", "scan_undecided")
    episodes = [
        on_route(f"{'long_' * 9}{at}", flags=flags, nav2_status="succeeded") for at in range(130)
    ]
    show(write_folder(tmp_path / "run", episodes))
    assert page.locator(ROWS).count() == 100
    page.set_viewport_size({"width": 718, "height": 1000})
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.locator(ROWS).count() == 130
    cut = "x => x.filter(y => y.scrollWidth > y.clientWidth || y.scrollHeight > y.clientHeight + 1)"
    assert page.eval_on_selector_all(".scroll", cut) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= 718


def test_episodes_have_the_numbers_that_annotate_takes(page, show, tmp_path):
    folder = write_folder(tmp_path / "run", [on_route(route) for route in range(4)])
    navmetrics("annotate", folder, 1, "--exclude", "wet floor")
    navmetrics("annotate", folder, 3, "--note", "the third")
    show(folder, "--where", "route!=1")
    assert column(page, "#") == ["3", "4"]
    assert "Episode 1 of run (success): wet floor" in page.inner_text("#method")
    page.locator(ROWS).first.click()
    assert page.inner_text("#episode-title") == "Episode 3 of run"
    assert facts(page)["Note"] == "the third"


def test_charts_hold_every_group(page, show, tmp_path):
    ends = [{}] * 7 + [{"ne_m": 3.0, "end_reason": "canceled"}]
    episodes = [
        labelled([on_route(0, note=str(at), **x)], v=f"v{at}")[0] for at, x in enumerate(ends)
    ]
    show(write_folder(tmp_path / "run", episodes), "--by", "v", "--measures", "sr")
    assert "No known failure in v0, v1, v2, v3, v4, v5." in chart_text(page, "failures")
    assert {"canceled", "v7"} <= set(chart_text(page, "failures_2").split())
    assert "runs: 7 to 8 of 8" in page.inner_text('[data-name="success_radius_2"]')
    assert counts(page, "#causes") == {"canceled": [0] * 7 + [1]}


def test_a_large_run_lists_its_worst_and_counts_all(page, show, tmp_path, monkeypatch):
    monkeypatch.setattr(listing, "MOST_EPISODES", 10)
    hard = [drive(4.0, 9.0 if at < 7 else 8 - at / 4, note=str(at)) for at in range(20)]
    easy = [drive(2.0, note=str(at)) for at in range(20)]
    show(write_folder(tmp_path / "run", hard + easy))
    assert "10 of the 40 episodes, and leave out 30" in page.inner_text("#left-out")
    assert "5.750" in column(page, "NE (m)")
    assert page.locator("#routes figure .legend").first.inner_text() == "7 of 20"
    choose(page, "Outcome", "any failure")
    assert page.inner_text("#matches").startswith("13 of 40 episodes")
    assert "13 episodes" in page.inner_text("#trouble figcaption")


def test_an_unknown_outcome_is_no_failure(page, show, ragged):
    show(ragged)
    assert "No known failure" in chart_text(page, "failures")
    assert "1 episode is unknown" in chart_text(page, "failures")
    assert counts(page, "#endings") == {"success": [3], "unknown": [1]}
    assert page.locator("#episode-table .failed").count() == 0
    assert "<i>wet floor</i>" in page.inner_text("#method")
    page.locator(ROWS).last.click()
    assert page.is_visible("#no-picture")
    page.click("#close")
    choose(page, "Outcome", "any failure")
    assert column(page, "#") == []


def test_long_and_japanese_names_stay_whole(page, show, tmp_path):
    names = [f"{'2026_warehouse_' * 2}{side}{'_night_shift' * 3}" for side in ("a", "倉庫の実機")]
    route = {"start": (10.3, 7.3, 0.0), "goal": (5.2, 7.9, None), "labels": {}}
    folders = [write_folder(tmp_path / x, [on_route(x, **route)]) for x in names]
    page.set_viewport_size({"width": 360, "height": 800})
    show(*folders, "--figures", tmp_path)
    assert all(name in chart_text(page, "success_radius").replace(" ", "") for name in names)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert "(10.3, 7.3) to (5.2, 7.9)" in page.inner_text("#routes figcaption")
    assert "(10.3, 7.3) to (5.2, 7.9)" in (tmp_path / "routes.svg").read_text(encoding="utf-8")


def test_the_believed_and_the_measured_end_are_drawn(page, show, tmp_path):
    lost = drive(4.0, 8.0, final_estimated=(8.9, 4.0, 0.0), ne_estimated_m=0.1, pose_source="scan")
    show(write_folder(tmp_path / "run", [lost, drive(2.0)]), "--figures", tmp_path)
    assert column(page, "Outcome") == ["mislocalised", "success"]
    assert "believed end" in (tmp_path / "trajectories.svg").read_text(encoding="utf-8")
    page.locator(ROWS).first.click()
    length = "path => path.getBBox().width"
    error, path = (page.eval_on_selector(f"dialog {x}", length) for x in (".error", "[data-run]"))
    assert error / path == pytest.approx(0.9 / 7, rel=0.01)
    assert "Believed distance" in page.text_content("#timeline")
    page.click("#next")
    assert page.locator("dialog .believed").count() == 0


def test_a_folder_of_the_first_format_opens_whole(page, show):
    folder = next((ROOT / "test/results/format_1").rglob("episodes.jsonl")).parent
    show(folder)
    page.locator(ROWS).first.click()
    for number, episode in enumerate(load_results(folder), 1):
        if not episode.excluded:
            assert page.inner_text("#episode-title").startswith(f"Episode {number} ")
            assert episode.success is not False or facts(page)["Cause"] != "none"
            page.keyboard.press("ArrowRight")
    assert page.is_disabled("#next")


def test_a_scene_is_drawn_a_floor_at_a_time(page, show, tmp_path):
    scenes = ROOT / "test/maps/scenes"
    upstairs = json.loads((scenes / "building.runs.json").read_text())[0]["positions"]
    with Scorer(scene=scenes / "building.navmesh", out=tmp_path / "run") as scorer:
        scorer.score(upstairs, upstairs[-1])
        scorer.score(upstairs[:10], upstairs[9])
    show(tmp_path / "run")
    below, above = page.locator("#trajectories figcaption").all_text_contents()
    assert "2 episodes, floor 1 (0.2 to" in below and "1 episode, floor 2" in above
    page.locator(ROWS).first.click()
    floors = page.locator("#episode-pictures figure")
    marks = [[floors.nth(at).locator(x).count() for x in (".start", ".goal")] for at in (0, 1)]
    assert marks == [[1, 0], [0, 1]]
    assert (facts(page)["Start height (m)"], facts(page)["Goal height (m)"]) == ("0.20", "3.20")
    assert page.is_visible("#timeline .height") and not page.is_visible("#timeline .speed")
