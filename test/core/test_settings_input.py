import pytest
import yaml

from navmetrics_ros import NavmetricsError, evaluate, load_results
from navmetrics_ros.core.settings import Settings
from navmetrics_ros.core.settings_input import as_layer, make_settings, read_settings_file
from support.cli import navmetrics, refusal
from support.data import ROOT
from support.scenario import Scenario

EXPECTED = Settings(success_radius=0.25, collision_topics=("a", "b"), labels={"run": "007"})


def read(tmp_path, text, **options):
    (tmp_path / "settings.yaml").write_bytes(text.encode())
    return make_settings(read_settings_file(tmp_path / "settings.yaml", **options))


@pytest.mark.parametrize(
    "text",
    [
        "success_radius: 0.25\ncollision_topics: [a, b]\nlabels: {run: 007}\nmap:\ntimeout: ~\n",
        "\ufeffsuccess_radius: 25e-2\r\ncollision_topics: a, b\r\nlabels: run=007\r\n",
        "/**:\n ros__parameters:\n  use_sim_time: true\n  success_radius: '.25'\n"
        "  collision_topics:\n  - a\n  - b\n  labels: [run=007]\n",
        "amcl:\n ros__parameters: {alpha1: 0.2}\neval_node:\n ros__parameters:\n"
        "  {success_radius: 0.25, collision_topics: [a, b], labels.run: '007'}\n",
    ],
)
def test_files_as_people_write_them(tmp_path, text):
    assert read(tmp_path, text) == EXPECTED


def test_each_robot_gets_its_own_section(tmp_path):
    text = "r1:\n navmetrics:\n  ros__parameters: {timeout: 1}\n"
    text += "/r2/**:\n ros__parameters: {timeout: 2}"
    assert [read(tmp_path, text, namespace=name).timeout for name in ("/r1", "r2")] == [1, 2]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("sucess_radius: 0.3", "Did you mean success_radius"),
        ("/**:\n ros__parameters:\n  Timeout: 3", "Did you mean timeout"),
        ("navmetric:\n ros__parameters:\n  timeout: 3", "sections for /navmetric only"),
        ("success_radius: 0,25", "decimal point"),
        ("success_radius: 0", "above 0"),
        ("timeout: .inf", "give a number"),
        ("timeout: 1\ntimeout: 2", "given twice"),
        ("goal: [1]", "give 2 numbers"),
        ("preset: habitats", "one of none, habitat, vlnce"),
        ("odom_topic: my odom", "ROS name"),
        ("ground_truth_to_map: [0, 0, 0]", "no effect"),
        ("navmetrics:\n ros__parameters: {}\n timeout: 3", "timeout in /navmetrics is not under"),
        ("/**:\n ros__parameters:\n labels: {a: b}", "labels in /.. is not under"),
        ("r1:\n timeout: 3\n navmetrics: {ros__parameters: {}}", "timeout in /r1 is not under"),
        ("navmetrics: {timeout: 3}\n/**: {ros__parameters: {}}", "lacks `ros__parameters:`"),
        ("/**:\n ros__parameters: [timeout: 3]", "must hold `key: value`"),
        ("lables: {a: b}\n/**: {ros__parameters: {}}", "Did you mean labels"),
        ("<<: 3", "takes a mapping"),
        ("timeout: [1\n", "not valid YAML"),
        ("", "no `key: value` lines"),
        ("#" * 5_000_000, "over the limit"),
        ("a: " + "[" * 5000, "over the limit|not valid YAML"),
        (
            "a0: &a0 [x]\n"
            + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12)),
            "limit",
        ),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_names_its_cause(tmp_path, text, cause):
    with pytest.raises(NavmetricsError, match=cause):
        read(tmp_path, text)


def test_labels_add_up_wherever_they_stand(tmp_path):
    text = "labels: {a: 1}\n/**:\n ros__parameters: {labels.b: 2, labels: {c: 3}}\n"
    text += "navmetrics:\n ros__parameters: {labels: [d=4]}\n"
    text += "/navmetrics:\n ros__parameters: {labels: [e=5]}\n"
    assert read(tmp_path, text).labels == dict(zip("abcde", "12345", strict=True))


def test_merged_mappings_are_read_first_one_first(tmp_path):
    text = "x: &x {timeout: 1}\ny: &y {timeout: 2, rest_timeout: 3}\n"
    settings = read(tmp_path, text + "/**:\n ros__parameters: {<<: [*x, *y]}")
    assert (settings.timeout, settings.rest_timeout) == (1, 3)


def test_the_section_of_a_bags_only_robot_applies(tmp_path, caplog):
    config = tmp_path / "settings.yaml"
    config.write_text(
        "/**: {ros__parameters: {timeout: 50}}\n"
        "/r1/navmetrics: {ros__parameters: {success_radius: 0.5}}"
    )
    r1, r2 = (
        Scenario(namespace=f"/{name}").navigate(1, 1, 0).write(tmp_path / name)
        for name in ("r1", "r2")
    )
    assert [evaluate(bag, config=config)[0].success_radius for bag in (r1, r2)] == [0.5, 0.2]
    navmetrics("eval", r1, "--config", config, "--out", tmp_path / "out")
    assert [(e.success_radius, e.timeout) for e in load_results(tmp_path / "out")] == [(0.5, 50)]
    both = refusal("eval", r1, r2, "--config", config, "--out", tmp_path / "both")
    assert "differ between /r1 and /r2" in both
    assert read_settings_file(config) == {"timeout": 50}
    assert "/r1/navmetrics is not read" in caplog.text


def test_the_section_of_the_namespace_that_the_file_names_applies(tmp_path):
    text = "namespace: r1\n/r1/navmetrics: {ros__parameters: {timeout: 5}}"
    assert read(tmp_path, text).timeout == 5


@pytest.mark.parametrize(
    "text",
    [
        "a: &a {" + "".join(f"k{n}: 1," for n in range(1000)) + "}\nb: [" + "{<<: *a}," * 600 + "]",
        "goal: [" + "1," * 510_000 + "]",
    ],
    ids=["merge keys", "long list"],
)
def test_a_huge_file_is_refused_before_anything_is_built(tmp_path, monkeypatch, text):
    monkeypatch.setattr(yaml, "load", lambda *_, **__: pytest.fail("It was built."))
    with pytest.raises(NavmetricsError, match="over the limit"):
        read(tmp_path, text)


def test_a_preset_gives_the_radius_unless_one_is_given():
    assert make_settings({"preset": "vlnce"}).success_radius == 3
    assert make_settings({"success_radius": 1}, {"preset": "vlnce"}).success_radius == 1


def test_launch_arguments_are_text():
    given = {
        "labels": "planner=navfn,site=lab 2, run=1",
        "goal": "[1, -2]",
        "estop_engaged": "False",
    }
    settings = make_settings(given)
    assert settings.labels == {"planner": "navfn", "site": "lab 2", "run": "1"}
    assert (settings.goal, settings.estop_engaged) == ((1, -2), False)
    assert make_settings(as_layer(settings)) == settings


def test_the_shipped_file_holds_the_defaults():
    assert make_settings(read_settings_file(ROOT / "config/navmetrics.yaml")) == Settings()
