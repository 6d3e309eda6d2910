"""The package works when installed away from the checkout."""

import json
import os
import runpy
import shutil
import subprocess
import sys
import venv
from pathlib import Path
from unittest import mock

import pytest

import navmetrics_ros
from support.data import ROOT, SAMPLE

# Nothing is downloaded: the dependencies are those of the interpreter that runs the tests.
OFFLINE = ("--no-deps", "--no-index", "--no-build-isolation", "--no-cache-dir", "--quiet")
BAG_LIBRARIES = ("rosbags", "zstandard", "lz4")


def run(*command, cwd):
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def files_below(folder):
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder) for path in paths if "__pycache__" not in path.parts}


def copy_source(folder):
    folder.mkdir()
    for name in ("navmetrics_ros", "launch", "config", "resource", "scripts"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for path in filter(Path.is_file, ROOT.glob("[!.]*")):
        shutil.copy(path, folder)


def create_environment(prefix):
    """An empty environment that sees our libraries, but not their links to the checkout."""
    venv.create(prefix, symlinks=True)
    libraries = [path for path in sys.path if path.endswith("-packages") and Path(path).is_dir()]
    (site,) = prefix.glob("lib/python*/site-packages")
    (site / "libraries.pth").write_text("\n".join(libraries))
    return prefix / "bin/python"


def wheel_by_way_of_sdist(python, source):
    run(python, "-c", "import setuptools.build_meta as b; b.build_sdist('..')", cwd=source)
    (sdist,) = source.parent.glob("*.tar.gz")
    run(python, "-m", "pip", "wheel", *OFFLINE, sdist, cwd=source.parent)
    (wheel,) = source.parent.glob("*.whl")
    return wheel


def git_url(python, source):
    identity = ("-c", "user.name=test", "-c", "user.email=test@localhost")
    run("git", "init", cwd=source)
    run("git", "add", ".", cwd=source)
    run("git", *identity, "commit", "--no-gpg-sign", "--no-verify", "-m", "test", cwd=source)
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("publish", [wheel_by_way_of_sdist, git_url])
def test_an_installed_copy_is_whole_and_scores_a_bag(publish, tmp_path):
    source, prefix = tmp_path / "source", tmp_path / "prefix"
    copy_source(source)
    python = create_environment(prefix)
    published = publish(python, source)
    run(python, "-m", "pip", "install", *OFFLINE, "--ignore-installed", published, cwd=tmp_path)

    where = run(python, "-c", "import navmetrics_ros as n; print(n.__path__[0])", cwd=tmp_path)
    package, share = Path(where.strip()), prefix / "share/navmetrics_ros"
    assert package.is_relative_to(prefix)
    assert files_below(package) == files_below(source / "navmetrics_ros")
    for name in ("launch", "config"):
        assert files_below(share / name) == files_below(source / name)
    assert (share / "package.xml").is_file()
    assert (prefix / "share/ament_index/resource_index/packages/navmetrics_ros").is_file()
    for path in ("bin/eval_node", "lib/navmetrics_ros/eval_node"):
        assert os.access(prefix / path, os.X_OK)

    run(prefix / "bin/navmetrics", "eval", SAMPLE / "office_clean", "--out", "out", cwd=tmp_path)
    lines = (tmp_path / "out/episodes.jsonl").read_text().splitlines()
    assert len({json.loads(line)["episode_id"] for line in lines}) == 8


def setup_arguments(*command):
    with mock.patch("setuptools.setup") as setup, mock.patch("sys.argv", ["setup.py", *command]):
        runpy.run_path(str(ROOT / "setup.py"))
    return setup.call_args.kwargs


def test_the_versions_agree():
    assert setup_arguments("bdist_wheel")["version"] == navmetrics_ros.__version__


@pytest.mark.parametrize("command", ["install", "develop"])
def test_only_pip_insists_on_the_bag_libraries(command):
    by_pip = {each.split(">=")[0] for each in setup_arguments("bdist_wheel")["install_requires"]}
    assert by_pip >= set(BAG_LIBRARIES)
    assert setup_arguments("egg_info", command)["install_requires"] == []


def test_the_commands_start_without_the_bag_libraries():
    script = (
        f"import sys; sys.modules.update(dict.fromkeys({BAG_LIBRARIES}));"
        "from navmetrics_ros.cli.main import main; main(['--help'])"
    )
    assert "compare" in run(sys.executable, "-c", script, cwd=ROOT)
