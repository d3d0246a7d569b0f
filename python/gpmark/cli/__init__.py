"""The `gpmark` command. Each subcommand is a module with `add_arguments` and `run`.

Those modules import nothing heavy until they run, so that `--help` is quick.
"""

import argparse
import atexit
import gc
import importlib
import io
import os
import pkgutil
import re
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

from gpmark import __version__

COMMANDS = {
    module.name: importlib.import_module(f"{__name__}.{module.name}")
    for module in pkgutil.iter_modules(__path__)
    if not module.name.startswith("_")
}
BAD_INPUT = 2
INTERRUPTED = 130
EXAMPLES = """\
examples:
  gpmark run parity-5 --seed 1
  gpmark example braking > braking.csv
  gpmark fit braking.csv --target distance --out model.json
  gpmark compare mux-6 --algorithms standard,density-fitness --out results

`gpmark COMMAND --help` lists a command's options."""


class Parser(argparse.ArgumentParser):
    def __init__(self, *arguments: Any, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        # Before Python 3.14, argparse takes -1,0 and -1e3 for options.
        self._negative_number_matcher = re.compile(r"-\.?\d")

    def error(self, message: str) -> NoReturn:
        if lacking := re.fullmatch(r"argument (--[\w-]+): expected one argument", message):
            message += f"; if it begins with a minus, write {lacking[1]}=VALUE"
        self.exit(BAD_INPUT, f"{self.prog}: error: {' '.join(message.splitlines())}\n")


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs a command, by default that of `sys.argv`, and returns its exit status."""
    if arguments is None:
        _collect_seldom()
    parser = _parser()
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A result must not be lost to a terminal that cannot show one of its letters.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        try:
            options = parser.parse_args(arguments)
            if options.command is None:
                parser.error(f"a command is required: {', '.join(COMMANDS)}; see gpmark --help")
            return int(COMMANDS[options.command].run(options) or 0)
        finally:
            _flush_output()
    except KeyboardInterrupt:
        print("gpmark: interrupted", file=sys.stderr)
        return INTERRUPTED
    except BrokenPipeError:
        # The reader, such as `head`, has all that it wants.
        return 1
    except (ValueError, TypeError, OSError, MemoryError, ImportError) as error:
        parser.error(str(error) or type(error).__name__)


def _collect_seldom() -> None:
    """Imports make many objects and no garbage. Sweeping them took a fifth of a short command."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


def _parser() -> Parser:
    parser = Parser(
        prog="gpmark",
        description="Fast tree-based genetic programming.",
        epilog=EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("-V", "--version", action="version", version=f"gpmark {__version__}")
    commands = parser.add_subparsers(title="commands", dest="command", metavar="COMMAND")
    for name, module in COMMANDS.items():
        module.add_arguments(
            commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        )
    return parser


def _flush_output() -> None:
    try:
        if sys.stdout is not None:
            sys.stdout.flush()
    except OSError:
        # Otherwise Python would try again as it exits, and complain a second time.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise
