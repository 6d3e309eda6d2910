"""Names that the node, the launch file and the trial runner share. Topics are relative."""

EPISODE_TOPIC = "navmetrics/episode"
SUMMARY_TOPIC = "navmetrics/summary"
METRICS_TOPIC = "navmetrics/metrics"
MARKERS_TOPIC = "navmetrics/markers"

PLANNER_NAMESPACE = "navmetrics/planner"
PLANNER_FRAME = "map"

DEFAULT_FOLDER = "navmetrics_results"
