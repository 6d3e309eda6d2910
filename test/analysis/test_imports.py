import re
from graphlib import TopologicalSorter

from support.data import ROOT


def test_no_analysis_modules_import_each_other():
    """Imports inside functions and for type checkers count too."""
    graph = {}
    for file in (ROOT / "navmetrics_ros/analysis").rglob("*.py"):
        name = ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
        graph[name] = set()
        for module, names in re.findall(r"from (\S+) import (\([^)]*|.*)", file.read_text()):
            whole = {f"{module}.{each}" for each in re.findall(r"\w+", names)}
            files = {each for each in whole if (ROOT / f"{each.replace('.', '/')}.py").exists()}
            graph[name] |= files or {module}
    order = list(TopologicalSorter(graph).static_order())
    assert order.index("navmetrics_ros.analysis.sides") < order.index(
        "navmetrics_ros.analysis.gate"
    )
