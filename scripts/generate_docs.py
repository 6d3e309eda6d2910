"""Rewrite the tables in docs/ that come from the source. With --check, only compare."""

import re
import sys
from pathlib import Path

from navmetrics_ros.core import flags
from navmetrics_ros.core.measures import TABLE
from navmetrics_ros.core.settings import DEFAULTS, SPECS

DOCS = Path(__file__).resolve().parents[1] / "docs"


def settings_table() -> str:
    rows = ["| Setting | Type | Default | Meaning |", "|---|---|---|---|"]
    for name, spec in SPECS.items():
        default = getattr(DEFAULTS, name)
        shown = ", ".join(default) if isinstance(default, tuple | dict) else str(default).lower()
        shown = "" if default is None else shown
        kind = ", ".join(spec.choices) or " ".join(spec.parts) or spec.kind
        rule = " **rule**" * spec.defines_metrics
        rows.append(f"| `{name}`{rule} | {kind} | {shown} | {spec.help} |")
    return "\n".join(rows)


def flags_table() -> str:
    short = {flags.NE: "NE", flags.P: "p", flags.L: "l", flags.DURATION: "duration"}
    rows = ["| Flag | Meaning | Makes unknown | Puts in doubt |", "|---|---|---|---|"]
    for flag in flags.Flag:
        voids, doubts = (", ".join(short.get(n, n) for n in g) for g in (flag.voids, flag.doubts))
        rows.append(f"| `{flag.name}` | {flag.value} | {voids} | {doubts} |")
    return "\n".join(rows)


def measures_table() -> str:
    rows = (f"| `{m.key}` | {m.title} | {m.better or ''} | {m.description} |" for m in TABLE)
    return "\n".join(["| Key | Name | Better | Meaning |", "|---|---|---|---|", *rows])


def main() -> None:
    tables = {
        "settings.md": settings_table(),
        "results.md": flags_table(),
        "measures.md": measures_table(),
    }
    for page, table in tables.items():
        text = (DOCS / page).read_text()
        parts = re.split(r"(?<=-->\n).*(?=<!-- end -->)", text, maxsplit=1, flags=re.DOTALL)
        fresh = f"{table}\n".join(parts)
        if "--check" not in sys.argv:
            (DOCS / page).write_text(fresh)
        elif fresh != text:
            sys.exit(f"docs/{page} is out of date. Run scripts/generate_docs.py.")


if __name__ == "__main__":
    main()
