"""The command line. Commands import what they need when they run, so that --help is instant."""

import ctypes
import gc
import os
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from keysift.apps.cli.argument_checks import Command
from keysift.apps.cli.commands.adjust import adjust
from keysift.apps.cli.commands.audit import audit
from keysift.apps.cli.commands.compare import compare
from keysift.apps.cli.commands.demo import demo
from keysift.apps.cli.commands.digest import digest
from keysift.apps.cli.commands.discover import discover
from keysift.apps.cli.commands.drift import drift
from keysift.apps.cli.commands.effort import effort
from keysift.apps.cli.commands.evaluate import evaluate
from keysift.apps.cli.commands.explain import explain
from keysift.apps.cli.commands.info import info
from keysift.apps.cli.commands.keywords import keywords
from keysift.apps.cli.commands.label import label
from keysift.apps.cli.commands.predict import predict
from keysift.apps.cli.commands.serve import serve
from keysift.apps.cli.commands.suggest import suggest
from keysift.apps.cli.commands.train import train
from keysift.apps.cli.flag_groups import with_flag_groups
from keysift.apps.cli.help_layout import CommandsByJob, help_and_examples
from keysift.version import __version__

_M_ARENA_MAX = -8
_COMMANDS_BY_JOB: dict[str, list[Callable[..., None]]] = {
    "Start here": [demo],
    "If you have labelled texts": [train],
    "If you have few labels, or none": [label, discover, keywords, suggest],
    "Use a model": [predict, explain, digest, info],
    "Check and improve a model": [evaluate, audit, compare, adjust, effort],
    "Ship a model": [serve, drift],
}


class _Commands(CommandsByJob):
    def invoke(self, ctx: Any) -> Any:
        from keysift.apps.cli.messages import plain_messages

        with plain_messages():
            return super().invoke(ctx)


app = typer.Typer(
    cls=_Commands,
    name="keysift",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,  # Rich would slow --help, and would read users' words in errors as markup
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for _job, _commands in _COMMANDS_BY_JOB.items():
    for _command in _commands:
        _help, _examples = help_and_examples(_command)
        app.command(cls=Command, help=_help, epilog=_examples, rich_help_panel=_job)(
            with_flag_groups(_command)
        )


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"keysift {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit."),
    ] = False,
) -> None:
    """Label text, and see the key sentences and keywords behind each label.

    For a command's options and examples, run `keysift COMMAND --help`.
    """


def tune_interpreter() -> None:
    """Settings for the whole process, which a library could not make."""
    gc.set_threshold(100_000)  # imports and rows make many objects and few cycles
    # Labelling needs the GIL between kernels. At the usual 5 ms it would stand still while a file is parsed.
    # Windows waits in whole milliseconds: less would round to none, and waiting threads would spin.
    sys.setswitchinterval(1e-3 if sys.platform == "win32" else 1e-5)
    if sys.platform == "linux" and (tune_malloc := getattr(ctypes.CDLL(None), "mallopt", None)):
        # glibc hands short-lived threads up to 8 heaps a core in turn, and each keeps the 25 MB it once held.
        tune_malloc(_M_ARENA_MAX, 2)
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")  # its own would be one more that holds on


def main() -> None:
    """The `keysift` program."""
    for name in {"SIGTERM", "SIGHUP"} & set(dir(signal)):
        if signal.getsignal(getattr(signal, name)) != signal.SIG_IGN:  # as under nohup
            # Leaving by an exception removes a half-written file.
            signal.signal(getattr(signal, name), lambda number, _: sys.exit(128 + number))
    for name in ("stdin", "stdout", "stderr"):
        if getattr(sys, name) is None:  # closed by the shell, as with >&-
            setattr(sys, name, Path(os.devnull).open("r+", encoding="utf-8"))  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if reconfigure := getattr(stream, "reconfigure", None):
            reconfigure(errors="backslashreplace")
    tune_interpreter()
    try:
        app(prog_name="keysift")
    finally:
        gc.freeze()  # spares a last sweep over numba's objects, for which the user would wait
