"""The `oddwatch` command: one thin file for each sub-command.

Those files import anything heavy inside their function, so that `--help` is quick.
"""

import atexit
import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperGroup

from oddwatch.cli.batch import batch
from oddwatch.cli.demo import demo
from oddwatch.cli.evaluate import evaluate
from oddwatch.cli.export import export
from oddwatch.cli.find import find
from oddwatch.cli.report import report
from oddwatch.cli.scan import scan
from oddwatch.cli.serve import serve
from oddwatch.cli.status import Status
from oddwatch.cli.terminal import printable
from oddwatch.cli.watch import test_alert, watch
from oddwatch.errors import OddwatchError, redact

# The extra that installs each optional package.
_EXTRAS = {
    **dict.fromkeys(["apprise", "fastapi", "paho", "prometheus_client", "starlette", "uvicorn"], "live"),
    **dict.fromkeys(["cryptography", "dask", "distributed"], "cluster"),
}


@contextmanager
def _redacting() -> Iterator[None]:
    """A usage error repeats the word that was not understood, which may be an address with a password."""
    try:
        yield
    except Exception as error:
        if isinstance(message := vars(error).get("message"), str):
            vars(error)["message"] = redact(message)
        raise


class _Commands(TyperGroup):
    def make_context(self, *args: Any, **keywords: Any) -> Any:
        with _redacting():
            return super().make_context(*args, **keywords)

    def invoke(self, context: Any) -> Any:
        with _redacting():
            return super().invoke(context)


app = typer.Typer(
    cls=_Commands,
    help="Find the few unusual moments in hours of video.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,  # brackets in a file's name are not markup
    pretty_exceptions_enable=False,  # those can show local variables, and so passwords
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
# The commands, in the order of `--help`.
app.command()(demo)
app.command()(scan)
app.command()(batch)
app.command()(report)
app.command()(serve)
app.command()(find)
app.command()(export)
app.command()(watch)
app.command()(test_alert)
app.command()(evaluate)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"oddwatch {version('oddwatch')}")
        raise typer.Exit


@app.callback()
def _global_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    """Run the command line. What is the user's to fix is one line on standard error, with no traceback."""
    _tune_process()
    try:
        app(prog_name="oddwatch")
    except OddwatchError as error:
        _fail(str(error))
    except ModuleNotFoundError as error:
        extra = _EXTRAS.get((error.name or "").partition(".")[0])
        if extra is None:
            raise
        _fail(f'this command needs the "{extra}" extra: in a clone of oddwatch, run pip install ".[{extra}]"')
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else error.strerror or str(error))


def _tune_process() -> None:
    """Choices that are a program's to make, and not a library's."""
    # The matrices are small, and the other cores are wanted for decoding. BLAS reads this as it loads.
    for pool in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ.setdefault(pool, "1")
    # Numba imports SciPy wherever it finds it, for linear algebra that no kernel uses.
    if "evaluate" not in sys.argv[1:2]:  # which reads MATLAB files with it
        sys.modules.setdefault("scipy", None)  # type: ignore[arg-type]
    # Imports make a great many lasting objects. Looking for garbage among them is much of a short scan.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


def _fail(message: str) -> NoReturn:
    print(f"oddwatch: {printable(redact(message))}", file=sys.stderr)
    sys.exit(Status.FAILED)
