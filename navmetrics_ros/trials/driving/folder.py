"""Finding the evaluator's results folder, which says which trials are done."""

from __future__ import annotations

from pathlib import Path

from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.results import layout
from navmetrics_ros.results.reading import load_episodes, results_folder
from navmetrics_ros.trials.driving.evaluator import EvaluatorLink


def find_folder(out: str, given: str | None, evaluator: EvaluatorLink) -> Path:
    """The folder that the evaluator calls `out`. `given` is the user's word for it."""
    named = Path(out).resolve()
    is_here = (named / layout.EPISODES).is_file() and holds_all(named, evaluator)
    if given is None and is_here:
        return named
    if given is None:
        raise NavmetricsError(
            f"The evaluator writes to {out}, which is not to be seen from here. Run this command "
            "on the evaluator's machine, or give that folder's path as --out."
        )
    if is_here and Path(given).expanduser().resolve() != named:
        raise NavmetricsError(
            f"The evaluator writes to {named}, not to {given}. Leave --out out, or restart the "
            f"evaluator with out:={given}."
        )
    folder = results_folder(given).resolve()
    require_holds_all(folder, evaluator)
    return folder


def holds_all(folder: Path, evaluator: EvaluatorLink) -> bool:
    """Whether the folder has every episode that the evaluator has spoken of."""
    stored = set(load_episodes(folder).values("episode_id"))
    published = {episode.episode_id for episode in evaluator.episodes.values()}
    return published <= stored and evaluator.stored <= len(stored)


def require_holds_all(folder: Path, evaluator: EvaluatorLink) -> None:
    """Episodes are on disk before they are published, so any other folder is the wrong one."""
    if not holds_all(folder, evaluator):
        raise NavmetricsError(
            f"The evaluator's episodes are not in {folder}. Give the folder that it writes to as "
            "--out."
        )
