"""Checks of what starts and ends an episode, and of where its goal comes from."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from navmetrics_ros.core.flags import Flag
from navmetrics_ros.core.wording import count_of
from navmetrics_ros.doctor.facts import Facts, GraphFacts
from navmetrics_ros.doctor.findings import Finding, failure, ok, warning

_RECORD_HIDDEN = (
    "Status is a hidden topic: record with `navmetrics record`, or add --include-hidden-topics "
    "to `ros2 bag record` (from Kilted on, --all-actions too)."
)
_EXACT_GOALS = (
    "Keep bt_navigator's log on /rosout at level INFO, and record /rosout; or send goals on the "
    "goal topic or with `navmetrics run`."
)
_SOURCE_NAMES = {
    "given": "--goal",
    "topic": "a goal topic",
    "action": "the action itself",
    "rosout": "/rosout (to 1 cm)",
    "plan": "the end of a plan",
    "goal_update": "goal_update",
}


def check_status(facts: Facts) -> Iterator[Finding]:
    """Nav2's action status, unless the settings do without it."""
    settings, topics = facts.settings, facts.topics_in("status")
    if settings.goal or settings.episodes_from == "goals":
        yield ok(f"Not needed with {'--goal' if settings.goal else '--episodes-from goals'}.")
    elif topics:
        yield ok(f"{', '.join(topics)}.")
    elif facts.heard.goals["rosout"]:
        yield ok("None, but the navigator's lines on /rosout give its verdicts.")
    else:
        text = f"There is no {facts.absolute('navigate_to_pose/_action/status')}"
        text += " and no navigator on /rosout"
        fix = "Start Nav2's bt_navigator." if facts.graph else _RECORD_HIDDEN
        if settings.episodes_from == "status":
            yield failure(f"{text}, which --episodes-from status needs.", fix)
        else:
            yield warning(
                f"{text}, so an episode runs from a goal to a rest, without Nav2's verdict.",
                f"{fix} For a robot without Nav2, give --episodes-from goals.",
            )


def check_goals(facts: Facts) -> Iterator[Finding]:
    """A recording shows where its goals came from; a running system, where they could."""
    if facts.settings.goal:
        yield ok("Given by --goal.")
    elif facts.graph:
        yield _on_offer(facts, facts.graph)
    elif facts.heard.episodes and facts.heard.odometry.count:
        yield from _of_episodes(facts)
    else:
        yield _without_episodes(facts)


def _on_offer(facts: Facts, graph: GraphFacts) -> Finding:
    goal_topic = facts.absolute(facts.settings.goal_topic)
    exact = facts.topics_in("trial_goal", "goal", "introspection")
    logs = [
        each.node.rpartition("/") for each in graph.publishers if each.topic.endswith("/rosout")
    ]
    has_log = any(
        namespace == facts.settings.namespace and "navigator" in name for namespace, _, name in logs
    )
    if has_log:
        return ok(f"From {', '.join([*exact, 'the navigator on /rosout (to 1 cm)'])}.")
    if facts.topics_in("introspection") or (exact and not facts.topics_in("status")):
        return ok(f"From {', '.join(exact)}.")
    if exact:
        lot = "the end of the plan, up to 0.7 m off" if facts.topics_in("plan") else "no goal"
        return warning(f"From {', '.join(exact)}. Other action clients get {lot}.", _EXACT_GOALS)
    if plans := facts.topics_in("plan"):
        return warning(f"Only from the end of {plans[0]}, which can be 0.7 m off.", _EXACT_GOALS)
    if any(
        each.topic == goal_topic for each in graph.subscriptions if "navmetrics" not in each.node
    ):
        return warning(
            f"The robot listens on {goal_topic}, but nothing publishes there yet.",
            "Send its goals on that topic.",
        )
    return failure(
        f"There is no source: nothing on {goal_topic}, no navigator on /rosout and no plan.",
        "Start Nav2, name the goal topic with --goal-topic, or give --goal X Y.",
    )


def _of_episodes(facts: Facts) -> Iterator[Finding]:
    episodes = facts.heard.episodes
    total = count_of(len(episodes), "episode")
    sources = Counter(each.goal_source for each in episodes if each.goal_source)
    shares = ", ".join(f"{count} from {_SOURCE_NAMES[name]}" for name, count in sources.items())
    if sources["plan"]:
        yield warning(f"{total}: {shares}. A plan can end 0.7 m from its goal.", _EXACT_GOALS)
    elif sources:
        yield ok(f"{total}: {shares}.")
    report = warning if any(each.ne_m is not None for each in episodes) else failure
    for flag, fix in (
        (Flag.no_goal, _EXACT_GOALS),
        (Flag.goal_frame_unknown, "Record tf and tf_static, or send goals in the map's frame."),
        (Flag.no_pose, "Record odometry and TF until the last goal has ended."),
    ):
        if count := sum(flag.name in each.flags for each in episodes):
            yield report(f"In {count} of {total}: {flag.value}", fix)


def _without_episodes(facts: Facts) -> Finding:
    names = ", ".join(_SOURCE_NAMES[name] for name in facts.heard.goals)
    if not names:
        return failure(
            f"There is no goal on {facts.absolute(facts.settings.goal_topic)}, none in /rosout "
            "and no plan.",
            "Start recording before the first goal, name the goal topic with --goal-topic, or "
            "score the whole bag as one episode with --goal X Y.",
        )
    if not facts.heard.odometry.count:
        return ok(f"From {names}.")
    return failure(
        f"There are goals from {names}, but none ran while it was recorded.",
        "If Nav2 did not drive the robot, give --episodes-from goals. Else start recording before "
        "the first goal.",
    )
