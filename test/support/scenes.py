"""The made building, and thirteen runs through it with their right scores."""

import gzip
import json

from support.data import ROOT

SCENES = ROOT / "test/maps/scenes"
BUILDING = SCENES / "building.navmesh"
RUNS = json.loads((SCENES / "building.runs.json").read_text())


def episodes_file(task):
    return SCENES / f"building.{task}.json.gz"


def runs_of(task):
    return [run for run in RUNS if run["task"] == task]


def goals_of(run):
    document = json.loads(gzip.decompress(episodes_file(run["task"]).read_bytes()))
    episode = document["episodes"][int(run["episode_id"])]
    if run["task"] == "pointnav":
        return [goal["position"] for goal in episode["goals"]]
    objects = document["goals_by_category"][f"building.glb_{episode['object_category']}"]
    return [view["agent_state"]["position"] for each in objects for view in each["view_points"]]


def write_predictions(path, runs):
    """In the layout of VLN-CE's R2R."""
    steps = {
        run["episode_id"]: [
            {"position": each, "heading": 0.0, "stop": run["stop"] and at == len(run["positions"])}
            for at, each in enumerate(run["positions"], 1)
        ]
        for run in runs
    }
    path.write_text(json.dumps(steps))
    return path
