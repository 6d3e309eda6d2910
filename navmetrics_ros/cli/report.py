"""`navmetrics report`."""

from __future__ import annotations

import click

from navmetrics_ros.cli.compare import TwoSidedCommand, side_options
from navmetrics_ros.core.wording import printable


@click.command(cls=TwoSidedCommand)
@click.argument("folders", nargs=-1, metavar="[DIR...]")
@side_options
@click.option(
    "--trend",
    metavar="LABEL",
    help="Follow the measures and causes over this label, such as night.",
)
@click.option("--out", default="report.html", show_default=True, metavar="FILE.html")
@click.option("--figures", metavar="DIR", help="Also save each figure as PDF, SVG and PNG.")
def command(
    folders: tuple[str, ...],
    sim: tuple[str, ...],
    real: tuple[str, ...],
    by: tuple[str, ...],
    names: tuple[str, str] | None,
    success_radius: float | None,
    measures: tuple[str, ...],
    where: tuple[str, ...],
    trend: str | None,
    out: str,
    figures: str | None,
) -> None:
    """Write a report as one HTML file that works offline.

    Two folders are compared, as are --sim and --real. More folders, or --by, give one table.

    \b
    navmetrics report results --out report.html
    navmetrics report --sim sim/* --real robot/* --by planner --figures figures
    navmetrics report nights/* --trend night
    """
    from navmetrics_ros.analysis.saving import save
    from navmetrics_ros.report.content import gather
    from navmetrics_ros.report.drives import Drawing
    from navmetrics_ros.report.page import render_page

    report = gather(
        folders,
        sim=sim,
        real=real,
        by=by,
        names=names,
        success_radius=success_radius,
        measures=measures,
        where=where,
        trend=trend,
    )
    drawing = Drawing(report)
    save(out, render_page(drawing))
    if document := report.document:
        click.echo(printable(document.verdict))
    click.echo(f"Wrote {out}")
    if figures:
        from navmetrics_ros.report.export import export_figures

        click.echo(f"Wrote {len(export_figures(drawing, figures))} files to {figures}")
