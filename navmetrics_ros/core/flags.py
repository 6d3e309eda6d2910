"""Every flag that an episode can carry: its meaning, and what it does to the figures."""

from __future__ import annotations

from enum import Enum

NE, P, L, DURATION, COLLISIONS = (
    "ne_m",
    "path_length_m",
    "shortest_path_m",
    "duration_s",
    "collisions",
)


class Flag(Enum):
    """The name is stored in `Episode.flags`; the value explains it in the docs and the report.

    Each is declared as its meaning, then the measurements that it makes unknown, then those that
    it leaves standing but puts in doubt.
    """

    voids: tuple[str, ...]
    doubts: tuple[str, ...]

    def __new__(
        cls, meaning: str, voids: tuple[str, ...] = (), doubts: tuple[str, ...] = ()
    ) -> Flag:
        flag = object.__new__(cls)
        flag._value_, flag.voids, flag.doubts = meaning, voids, doubts
        return flag

    assisted = "A success after a takeover, a teleport or a manual relocalisation."
    takeover = "A person drove the robot, pressed the emergency stop or marked a takeover."
    relocalised = "A pose was sent on initialpose during the episode."
    teleport = "The robot was moved without driving. That stretch is not in p."
    odometry_jump = "Odometry jumped. That step is not in p."
    odometry_gap = (
        "Poses were missing while the robot drove, so that stretch is bridged straight.",
        (),
        (P, COLLISIONS),
    )
    path_unseen = (
        "The robot moved while no pose was heard, and may have gone round, so p is unknown.",
        (P,),
        (COLLISIONS,),
    )
    start_unseen = (
        "No pose was heard as the episode began, and the robot moved meanwhile.",
        (P, L),
        (COLLISIONS,),
    )
    end_unseen = ("No pose was heard as the episode ended, and the robot moved meanwhile.", (NE, P))
    cut_off = (
        "The recording or the evaluator stopped before the end, so the outcome is unknown.",
        (NE, P, DURATION),
        (COLLISIONS,),
    )
    odometry_frozen = "An odometry topic stood still while the robot moved, and is not used."
    odometry_disagrees = (
        "Odometry and the localised track differ in length. The better witness gives p, if "
        "there is one.",
        (),
        (P,),
    )
    odometry_two_publishers = (
        "Odometry alternates between two tracks, as when two nodes publish it.",
        (),
        (P,),
    )
    localisation_two_publishers = (
        "The transform from the map alternates between two answers, as when two nodes publish it.",
        (),
        (NE,),
    )
    clock_skew = "The stamps of two sources of poses disagree, so one was timed by its arrival."
    wheels_slipped = (
        "The laser shows that the robot moved less than its odometry says, so p is unknown.",
        (P,),
    )
    odometry_noisy = ("Poses scatter by over 5 mm, so p comes from a smoothed track.", (), (P,))
    no_odometry = "No odometry could be believed, so p is unknown."
    recording_damaged = (
        "Part of the episode lies in a damaged stretch of the recording.",
        (),
        (NE, P, COLLISIONS),
    )
    clock_jump = "The robot's clock jumped. Backwards, that ends the episode."
    start_missed = (
        "The goal was already running when first seen, so its start is unknown.",
        (P, L, DURATION),
        (COLLISIONS,),
    )
    server_lost = "The action server vanished, or its last status was lost."
    preemption_inferred = "The next goal came with the abort, which a quick retry can also cause."
    not_measured = "The trial runner sent this goal, but no evaluator lived to measure it."
    no_goal = "No source gave the goal, so NE is unknown."
    goal_frame_unknown = "TF does not link the goal's frame to the robot, so NE is unknown."
    goal_inferred = (
        "The goal is the end of the robot's last plan, which can be 0.7 m off.",
        (),
        (NE, L),
    )
    goal_conflict = ("Two sources disagree about the goal. The better source is used.", (), (NE, L))
    goal_moved = "goal_update moved the goal. NE and l are to where it was last."
    several_goals = "Any of several goals would do. The one on record is the nearest to the end."
    no_geodesic = "The preset judges by a geodesic, which takes a map or a scene. It had neither."
    nothing_to_do = "It began inside the radius and drove nowhere, so it is in no mean."
    route_unfinished = (
        "Nav2 did not finish a route through poses, which is a failure wherever it stops."
    )
    no_pose = "The robot's position is unknown."
    no_map_frame = (
        "Nothing localises the robot on the map. Positions are in the odometry frame.",
        (),
        (NE,),
    )
    localisation_stale = (
        "The last localisation was over 5 s old when the episode ended.",
        (),
        (NE,),
    )
    scan_undecided = (
        "The laser could not pin the position, so NE is the robot's own belief.",
        (),
        (NE,),
    )
    scan_contradicts = (
        "The laser contradicts the robot's belief and fits nowhere else, so NE is unknown.",
        (NE,),
    )
    scan_contradicts_start = (
        "The laser contradicts where the robot believed it began, so l is unknown.",
        (L,),
    )
    no_ground_truth = ("Ground truth was asked for but did not cover the episode.", (), (NE, P))
    ground_truth_frame_unknown = (
        "Neither TF nor ground_truth_to_map puts ground truth on the map.",
        (),
        (NE,),
    )
    no_map = "There was no map, so l is unknown."
    no_route = "The map has no route from start to goal, so l is unknown."
    route_too_complex = "The search for l reached its work limit, so the geodesic is unknown."
    waypoints_unknown = "The poses on the way were not published, so l is unknown."
    endpoint_moved = "The start or goal lay too near a wall and was moved to free space for l."
    through_unknown = ("The only route crosses unknown cells.", (), (L,))
    radius_contradicted = (
        "The robot passed where a disc of the assumed radius cannot, so l is unknown. Give "
        "robot_radius.",
        (L,),
    )
    planner_unavailable = "The reference planner was missing or too slow. The geodesic serves."
    planner_failed = "The reference planner found no path. The geodesic serves."
    planner_disagrees = "Planner and geodesic differ by over 5%. The shorter is l."
    path_below_shortest = (
        "A success with p well below l: check the map, radius and odometry.",
        (),
        (P, L),
    )
    no_contact_sensor = "Nothing could sense contact, so collisions are unknown."
    contact_unreadable = (
        "A contact sensor's messages could not be read, so some may be missed.",
        (),
        (COLLISIONS,),
    )
    collisions_estimated = ("Collisions are estimated from the laser scan.", (), (COLLISIONS,))
    collisions_annotated = "Collisions were counted by a person."
    custom_metric_failed = "A metric of your own raised an error or gave no finite number."
    scoring_failed = (
        "An internal error struck while this episode was scored. What was measured is kept."
    )
