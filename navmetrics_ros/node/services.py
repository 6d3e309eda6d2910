"""What an operator can ask of the node."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any, Literal

from rclpy.node import Node
from std_srvs.srv import Trigger

from navmetrics_ros.core.errors import NavmetricsError
from navmetrics_ros.node.live import LiveLoop
from navmetrics_ros.node.outputs import Outputs
from navmetrics_ros.node.parameters import EXCLUDE_REASON
from navmetrics_ros.node.worker import Worker
from navmetrics_ros.scoring.observations import Command
from navmetrics_ros.scoring.tracking.history import SETTLE
from navmetrics_ros.scoring.tracking.series import SECOND


def offer_services(
    node: Node, prefix: str, loop: LiveLoop, worker: Worker, outputs: Outputs
) -> None:
    """Offer end_episode, mark_takeover and exclude_last_episode under `prefix`."""

    def tell(name: Literal["end_episode", "takeover"], done: str) -> tuple[bool, str]:
        if not loop.catch_up():
            return False, "No episode is running."
        outputs.command(Command(0, name))
        return True, done

    def exclude() -> tuple[bool, str]:
        # An episode that has only just ended is the last one too.
        loop.catch_up()
        time.sleep(SETTLE / SECOND)
        loop.catch_up()
        given = node.get_parameter(EXCLUDE_REASON).value
        reason = str(given or f"excluded by the operator, {time.strftime('%Y-%m-%d %H:%M')}")
        try:
            name = worker.exclude_last(reason).result()
        except NavmetricsError as error:
            return False, str(error)
        return (True, f"Episode {name}: {reason}") if name else (False, "There is no episode yet.")

    def offer(name: str, act: Callable[[], tuple[bool, str]]) -> None:
        def serve(_: Any, response: Any) -> Any:
            response.success, response.message = act()
            return response

        node.create_service(Trigger, f"{prefix}/{name}", serve)

    offer("end_episode", lambda: tell("end_episode", "The episode ends here."))
    offer("mark_takeover", lambda: tell("takeover", "A takeover is marked."))
    offer("exclude_last_episode", exclude)
