"""The `abandonbench` command. Command files import the API inside their functions, so that `--help` is quick."""

import io
import logging
import sys
from typing import Annotated

import typer

from abandonbench.cli import (
    catalogue,
    check,
    compare,
    fit,
    import_dataset,
    inspect,
    leaderboard,
    new,
    report,
    reproduce,
    simulate,
    submit,
    sweep,
    verify,
)
from abandonbench.cli.output import tell
from abandonbench.errors import InputError, PolicyError
from abandonbench.version import __version__

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command("compare")(compare.command)
app.command("list")(catalogue.command)
app.command("inspect")(inspect.command)
app.command("sweep")(sweep.command)
app.command("reproduce")(reproduce.command)
app.command("import")(import_dataset.command)
app.command("fit")(fit.command)
app.command("simulate")(simulate.command)
app.command("new")(new.command)
app.command("check")(check.command)
app.command("submit")(submit.command)
app.command("verify")(verify.command)
app.command("leaderboard")(leaderboard.command)
app.command("report")(report.command)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"abandonbench {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Benchmark recommendation policies when users can leave."""


class _Tell(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tell(record.getMessage(), "yellow")


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # a cp1252 console lacks some of our symbols
    logging.getLogger("abandonbench").addHandler(_Tell())
    try:
        app(prog_name="abandonbench")
    except (InputError, PolicyError) as error:
        tell(f"Error: {error}", "red")
        sys.exit(2 if isinstance(error, InputError) else 1)
