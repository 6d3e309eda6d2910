"""The gate's result as JUnit XML, which CI systems show as tests."""

from __future__ import annotations

from collections import Counter
from xml.etree import ElementTree

from navmetrics_ros.analysis.checks import Verdict
from navmetrics_ros.analysis.gate import GateResult
from navmetrics_ros.core.wording import printable

_SUITE = "navmetrics.gate"
_TAGS = {Verdict.FAILED: "failure", Verdict.UNUSABLE: "error", Verdict.SKIPPED: "skipped"}


def to_junit(result: GateResult) -> str:
    """One test case a check. A check that the data cannot decide is an error."""
    counts = Counter(check.verdict for check in result.checks)
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(
        root,
        "testsuite",
        name=_SUITE,
        tests=str(len(result.checks)),
        failures=str(counts[Verdict.FAILED]),
        errors=str(counts[Verdict.UNUSABLE]),
        skipped=str(counts[Verdict.SKIPPED]),
    )
    for check in result.checks:
        case = ElementTree.SubElement(suite, "testcase", classname=_SUITE, name=check.name)
        message = printable(check.grounds)
        if check.verdict in _TAGS:
            ElementTree.SubElement(case, _TAGS[check.verdict], message=message)
        ElementTree.SubElement(case, "system-out").text = message
    ElementTree.SubElement(suite, "system-out").text = "\n".join(map(printable, result.notes))
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, "unicode")}\n'
