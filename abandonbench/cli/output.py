"""Results go to standard output, messages to standard error."""

import shutil
import sys
from collections.abc import Sequence

from rich.console import Console

from abandonbench.report.terminal import Table, as_text, plain, show


def print_parts(parts: Sequence[Table | str]) -> None:
    if sys.stdout.isatty():
        show(Console(), parts)
    else:
        print(as_text(parts, shutil.get_terminal_size((120, 24)).columns))


def tell(message: str, style: str = "") -> None:
    Console(stderr=True, soft_wrap=True).print(plain(message, style))
