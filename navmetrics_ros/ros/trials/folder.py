"""Finding the evaluator's results folder, which says which trials are done."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from navmetrics_ros.errors import NavmetricsError
from navmetrics_ros.results import layout
from navmetrics_ros.results.reading import load_results, results_folder
from navmetrics_ros.ros.trials.evaluator import EvaluatorLink

_EVALUATORS = (b"eval_node", b"navmetrics_ros.ros.main")


def find_folder(out: str, given: str | None, evaluator: EvaluatorLink) -> Path:
    """The folder that the evaluator calls `out`. `given` is the user's word for it."""
    named = Path(out).expanduser()
    places = {named} if named.is_absolute() else {each / named for each in _working_directories()}
    found = [
        path
        for path in sorted({each.resolve() for each in places})
        if (path / layout.EPISODES).is_file() and holds_all(path, evaluator)
    ]
    if given is None and len(found) == 1:
        return found[0]
    if given is None:
        raise NavmetricsError(
            f"The evaluator writes to {out}, and it is not clear from here where that is. Run "
            "this command on the evaluator's machine, or give that folder's path as --out."
        )
    if found and Path(given).expanduser().resolve() not in found:
        raise NavmetricsError(
            f"The evaluator writes to {found[0]}, not to {given}. Leave --out out, or restart the "
            f"evaluator with out:={given}."
        )
    folder = results_folder(given).resolve()
    require_holds_all(folder, evaluator)
    return folder


def holds_all(folder: Path, evaluator: EvaluatorLink) -> bool:
    """Whether the folder has every episode that the evaluator has spoken of."""
    stored = {episode.episode_id for episode in load_results(folder)}
    published = {episode.episode_id for episode in evaluator.episodes.values()}
    return published <= stored and evaluator.stored <= len(stored)


def require_holds_all(folder: Path, evaluator: EvaluatorLink) -> None:
    """Episodes are on disk before they are published, so any other folder is the wrong one."""
    if not holds_all(folder, evaluator):
        raise NavmetricsError(
            f"The evaluator's episodes are not in {folder}. Give the folder that it writes to as "
            "--out."
        )


def _working_directories() -> Iterator[Path]:
    """Those of the evaluators on this machine, since a relative `out` starts from there."""
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if any(
                word.endswith(_EVALUATORS)
                for word in (process / "cmdline").read_bytes().split(b"\0")[:3]
            ):
                yield (process / "cwd").readlink()
