"""Finished runs, kept in SQLite, whose transactions survive a kill, a full disk and a second command."""

import hashlib
import logging
import sqlite3
import zlib
from collections.abc import Mapping
from contextlib import closing
from functools import cache
from importlib.metadata import version
from typing import Any

import numpy as np

from abandonbench.engine.shipping import pack_policy
from abandonbench.engine.source import source_hash
from abandonbench.errors import InputError
from abandonbench.files import cache_folder
from abandonbench.model.scenario import Scenario
from abandonbench.policies.registry import FROM_PYTHON, PolicySpec

_LOG = logging.getLogger(__name__)
_TABLE = (
    "CREATE TABLE IF NOT EXISTS runs (job TEXT, run INTEGER, record BLOB, checksum INTEGER, PRIMARY KEY (job, run))"
)


def job_key(scenario: Scenario, policy: PolicySpec, n_users: int, seed: int) -> str | None:
    """A hash of all that we can see of what decides a run's numbers, or None if the policy cannot be told apart."""
    identity: object = getattr(policy.factory, "__qualname__", ""), policy.changed_parameters
    if not policy.built_in and policy.origin != FROM_PYTHON:
        identity = identity, policy.name, policy.source_hash(), policy.origin
    elif not policy.built_in:  # a lambda, or a class in a notebook, has no file to speak for it
        try:
            identity = pack_policy(policy)
        except InputError:
            return None
    # `static` can name an action, so the names count too.
    parts = (_versions(), scenario.fingerprint, scenario.action_names, identity, n_users, seed)
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


@cache
def _versions() -> tuple[str, ...]:
    return source_hash(), np.__version__, version("numba")


class Store:
    """Trouble with the store costs only time: it is reported once, and the job goes on."""

    def __init__(self) -> None:
        self.path = cache_folder() / "runs.sqlite"
        self._warned = False

    def load(self, key: str, runs: int, record_type: np.dtype) -> dict[int, np.ndarray]:
        rows = self._execute("SELECT run, record, checksum FROM runs WHERE job = ? AND run < ?", [(key, runs)])
        return {
            run: np.frombuffer(record, record_type)[0]
            for run, record, checksum in rows
            if isinstance(record, bytes) and checksum == _checksum(key, run, record)
        }

    def save(self, key: str, records: Mapping[int, np.ndarray]) -> None:
        rows = [(key, run, record.tobytes(), _checksum(key, run, record.tobytes())) for run, record in records.items()]
        self._execute("INSERT OR REPLACE INTO runs VALUES (?, ?, ?, ?)", rows)

    def _execute(self, statement: str, arguments: list[tuple[Any, ...]]) -> list[tuple[Any, ...]]:
        """Run the statement once per tuple, all in one transaction."""
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self.path, timeout=30)) as database, database:
                database.execute(_TABLE)
                return [row for each in arguments for row in database.execute(statement, each)]
        except (sqlite3.Error, OSError) as error:
            if not self._warned:
                self._warned = True
                _LOG.warning(f"{self.path}: {error}. Going on without storing runs; the file is safe to delete.")
            return []


def _checksum(key: str, run: int, record: bytes) -> int:
    return zlib.crc32(f"{key}{run}".encode() + record)
