"""The `rally` command. Subcommands import the heavy libraries only once they run."""

import sys

import typer

from rallysdk.cli import analyze, court, demo, evaluate, report, train
from rallysdk.cli.console import complain
from rallysdk.errors import RallyError

app = typer.Typer(
    help="Turn one camera's tennis or badminton video into a match timeline and a report.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(analyze.analyze)
app.command()(report.report)
app.command()(court.court)
app.command()(demo.demo)
app.add_typer(train.app, name="train")
app.command("eval")(evaluate.evaluate)


def main() -> None:
    try:
        app()
    except RallyError as error:
        complain(error)
        sys.exit(1)
