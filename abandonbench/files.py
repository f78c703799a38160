"""Where our files live, and how they are read and written."""

import os
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs

from abandonbench.errors import InputError

PathLike = str | os.PathLike[str]
ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def shipped(folder: str) -> Path:
    """`scenarios` or `leaderboards`: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parent
    return package / "_shipped" / folder if (package / "_shipped").is_dir() else package.parent / folder


def cache_folder() -> Path:
    return Path(os.environ.get("ABANDONBENCH_CACHE") or platformdirs.user_cache_dir("abandonbench"))


def data_folder() -> Path:
    return Path(os.environ.get("ABANDONBENCH_HOME") or platformdirs.user_data_dir("abandonbench"))


def read_text(path: PathLike) -> str:
    """A small text file, in any encoding that Windows editors and spreadsheets save."""
    from charset_normalizer import from_path

    try:
        match = from_path(Path(path), cp_isolation=ENCODINGS, threshold=1.0).best()
    except OSError as error:
        raise InputError(f"{path}: cannot read it: {error.strerror}") from None
    if match is None:
        raise InputError(f"{path}: this is not text in UTF-8, UTF-16 or Windows-1252")
    return str(match)


@contextmanager
def atomic(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path with the same ending, which replaces `path` only if the block succeeds."""
    target = Path(path).resolve()
    scratch = target.parent / f".{uuid.uuid4().hex[:8]}.{target.name}"
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
        scratch.replace(target)
    except OSError as error:
        raise InputError(f"{path}: cannot write it: {error.strerror or error}") from None
    finally:
        with suppress(OSError):
            scratch.unlink()


def write_text(path: PathLike, text: str) -> None:
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")


def spreadsheet_text(text: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running the text as a formula."""
    formula = text.startswith(("=", "+", "-", "@", "\t", "\r")) and not re.fullmatch(r"[+-]?\d+(\.\d+)?", text)
    return f"'{text}" if formula else text
