"""A hash of the code that decides a built-in's numbers, for the two caches."""

import hashlib
from functools import cache
from pathlib import Path


@cache
def source_hash() -> str:
    package = Path(__file__).parent.parent
    files = sorted(path for part in ("model", "policies", "engine") for path in (package / part).rglob("*.py"))
    return hashlib.sha256(b"\0".join(path.read_bytes() for path in files)).hexdigest()
