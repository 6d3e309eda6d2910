"""What an operator can ask of the node."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any, Literal

from rclpy.node import Node
from std_srvs.srv import Trigger

from navmetrics_ros.errors import NavmetricsError
from navmetrics_ros.ros.live import LiveLoop
from navmetrics_ros.ros.outputs import Outputs
from navmetrics_ros.ros.parameters import EXCLUDE_REASON
from navmetrics_ros.ros.scribe import Scribe
from navmetrics_ros.scoring.observations import Command


def offer_services(
    node: Node, prefix: str, loop: LiveLoop, scribe: Scribe, outputs: Outputs
) -> None:
    """Offer end_episode, mark_takeover and exclude_last_episode under `prefix`."""

    def settle() -> bool:
        running, wait_s = loop.catch_up()
        if wait_s > 0:
            time.sleep(wait_s)
            running, _ = loop.catch_up()
        return running

    def tell(name: Literal["end_episode", "takeover"], done: str) -> tuple[bool, str]:
        running, wait_s = loop.catch_up()
        if not running and not wait_s:
            return False, "No episode is running."
        outputs.command(Command(0, name))
        return True, done

    def exclude() -> tuple[bool, str]:
        settle()
        given = node.get_parameter(EXCLUDE_REASON).value
        reason = str(given or f"excluded by the operator, {time.strftime('%Y-%m-%d %H:%M')}")
        try:
            name = scribe.exclude_last(reason).result()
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
