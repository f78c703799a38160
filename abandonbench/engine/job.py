"""A job: many runs of many policies, taken from the store or spread over workers."""

import heapq
import math
import pickle
import time
import uuid
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal

import numpy as np

from abandonbench.engine.record import record_type
from abandonbench.engine.run import Player, Run
from abandonbench.engine.shipping import pack_policy
from abandonbench.engine.source import source_hash
from abandonbench.engine.store import Store, job_key
from abandonbench.engine.workers import Task, Workers, open_lanes, play_task
from abandonbench.engine.world import World
from abandonbench.errors import InputError, PolicyError
from abandonbench.model.limits import DECISIONS, RUNS, USERS, check_limit
from abandonbench.model.scenario import Scenario
from abandonbench.model.solver import longest_lifetimes
from abandonbench.policies.registry import PolicySpec

CacheMode = Literal["auto", "reuse", "off"]
_TASK_SECONDS = 0.25
_REPORT_SECONDS = 0.2
_SET_UP_SECONDS = 3e-4  # of a run, outside its own clock
_FIRST_RUN_GUESS = 3.0  # seconds, compiling included


@dataclass(eq=False)
class Cell:
    """One policy on one scenario. Running the job fills `records`, or else `error`."""

    scenario: Scenario
    policy: PolicySpec
    n_users: int
    runs: int
    seed: int
    records: dict[int, np.ndarray] = field(default_factory=dict)
    error: str = ""

    def table(self) -> np.ndarray:
        """The records in order of run; none if the policy failed."""
        finished = [] if self.error else [self.records[run] for run in range(self.runs)]
        return np.array(finished, dtype=record_type(self.n_users, self.scenario.n_states))


@dataclass(frozen=True)
class Status:
    done: int
    total: int
    seconds_left: float
    starting: Sequence[str]
    """The policies whose first run is under way, which may mean compiling."""


def check_size(scenario: Scenario, n_users: int, runs: int, seed: int) -> None:
    for name, value, least in (("users", n_users, 1), ("runs", runs, 1), ("seed", seed, 0)):
        if isinstance(value, bool) or not isinstance(value, int | np.integer) or value < least:
            raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}")
    longest = float(longest_lifetimes(scenario)[:, scenario.start].max())
    try:
        for quantity, amount in ((USERS, n_users), (RUNS, runs), (DECISIONS, longest * n_users * runs)):
            check_limit(quantity, amount)
    except InputError as error:
        raise InputError(f"{scenario.label}: {error}") from None


def check_parameters(policy: PolicySpec, world: World) -> None:
    """A built-in's constructor knows its ranges. Ask it now, so that a wrong value is bad input and no failed row."""
    if policy.built_in and policy.parameters:
        try:
            Run(world, 1, 0, 0).build_policy(policy)
        except (ValueError, TypeError) as error:
            raise InputError(f"{policy.label}: {error}") from None


def run_job(
    cells: Sequence[Cell], workers: Workers, cache_mode: CacheMode, report: Callable[[Status], None] = lambda _: None
) -> None:
    if cache_mode not in ("auto", "reuse", "off"):
        raise InputError(f"cache must be auto, reuse or off, not {cache_mode!r}")
    if workers.jobs is not None and not (isinstance(workers.jobs, int | np.integer) and workers.jobs >= 1):
        raise InputError(f"jobs must be a whole number of at least 1, not {workers.jobs!r}")
    for size in dict.fromkeys((cell.scenario, cell.n_users, cell.runs, cell.seed) for cell in cells):
        check_size(*size)
    job = _Job(workers, report)
    for cell in cells:
        job.add(cell, cache_mode)
    if job.waiting:
        only_built_ins = all(cell.policy.built_in for cell in job.waiting)
        with open_lanes(workers, sum(map(len, job.waiting.values())), only_built_ins) as lanes:
            job.run(lanes)


class _Job:
    def __init__(self, workers: Workers, report: Callable[[Status], None]) -> None:
        self.workers, self.report = workers, report
        self.token = uuid.uuid4().hex
        self.store = Store()
        self.keys: dict[Cell, str | None] = {}
        self.waiting: dict[Cell, deque[int]] = {}
        self.pace: dict[Cell, float] = {}
        """Seconds per run, once known."""
        self.untried: dict[str, deque[Cell]] = {}
        self.slowest: list[tuple[float, int, Cell]] = []
        self.running: dict[Future[Any], tuple[Executor, Cell, list[int]]] = {}
        self.world = cache(World.of)
        self.packed_world = cache(lambda scenario: pickle.dumps(self.world(scenario)))
        self.shipped: dict[int, Any] = {}

    def add(self, cell: Cell, cache_mode: CacheMode) -> None:
        policy = cell.policy
        cell.error = policy.error
        if cell.error:
            return
        key = None if cache_mode == "off" else job_key(cell.scenario, policy, cell.n_users, cell.seed)
        if key and (policy.built_in or cache_mode == "reuse"):
            cell.records = self.store.load(key, cell.runs, record_type(cell.n_users, cell.scenario.n_states))
        if missing := deque(run for run in range(cell.runs) if run not in cell.records):
            check_parameters(policy, self.world(cell.scenario))
            try:
                if id(policy) not in self.shipped:
                    self.shipped[id(policy)] = Player(policy) if self.workers.in_process else pack_policy(policy)
            except InputError as error:
                cell.error = str(error)
                return
            self.keys[cell], self.waiting[cell] = key, missing

    def run(self, lanes: list[Executor]) -> None:
        n_lanes, reported = len(lanes), -math.inf
        # One run of every cell comes first. The policies with the most code lead, since they compile the longest.
        policies = {cell.policy.name: cell.policy for cell in self.waiting}
        for name in sorted(policies, key=lambda name: -sum(map(len, policies[name].sources()))):
            self.untried[name] = deque(cell for cell in self.waiting if cell.policy.name == name)
        while True:
            while lanes and (cell := self.next_cell()):
                self.submit(lanes.pop(), cell, n_lanes)
            if not self.running:
                return
            if time.monotonic() > reported + _REPORT_SECONDS:
                self.report(self.status(n_lanes))
                reported = time.monotonic()
            for future in wait(self.running, timeout=_REPORT_SECONDS, return_when=FIRST_COMPLETED).done:
                lane, cell, runs = self.running.pop(future)
                lanes.append(lane)
                self.finish(future, cell, runs)

    def next_cell(self) -> Cell | None:
        """An untried cell whose policy nobody may be compiling; else the slowest; else whatever is left."""
        starting = [cell for _, cell, _ in self.running.values() if cell not in self.pace]
        for name, cells in self.untried.items():
            if cells and all(cell.policy.name != name for cell in starting):
                return cells.popleft()
        while self.slowest and not self.waiting[self.slowest[0][-1]]:
            heapq.heappop(self.slowest)
        if self.slowest:
            return self.slowest[0][-1]
        untried = next((cells.popleft() for cells in self.untried.values() if cells), None)
        return untried or next((cell for cell in starting if self.waiting[cell]), None)

    def submit(self, lane: Executor, cell: Cell, n_lanes: int) -> None:
        queue, shipped = self.waiting[cell], self.shipped[id(cell.policy)]
        size = min(_TASK_SECONDS / self.pace.get(cell, math.inf), len(queue) / n_lanes)
        runs = [queue.popleft() for _ in range(max(1, int(size)))]
        if self.workers.in_process:
            world = self.world(cell.scenario)
            future = lane.submit(lambda: [shipped.play(world, cell.n_users, cell.seed, run) for run in runs])
        else:
            policy, world_and_key = (id(cell.policy), shipped), (id(cell.scenario), self.packed_world(cell.scenario))
            task = Task(self.token, *policy, *world_and_key, cell.n_users, cell.seed, runs, source_hash())
            future = lane.submit(play_task, task)
        self.running[future] = lane, cell, runs

    def finish(self, future: Future[Any], cell: Cell, runs: list[int]) -> None:
        if error := future.exception():
            cell.error = cell.error or crash_message(error)
            self.waiting[cell].clear()
            return
        records = dict(zip(runs, future.result(), strict=True))
        cell.records |= records
        pace = float(np.mean([record["seconds"] for record in records.values()])) + _SET_UP_SECONDS
        if cell not in self.pace:
            heapq.heappush(self.slowest, (-pace, len(self.pace), cell))
        self.pace[cell] = pace
        if key := self.keys[cell]:
            self.store.save(key, records)

    def status(self, n_lanes: int) -> Status:
        cells = [cell for cell in self.waiting if not cell.error]
        usual = float(np.median(list(self.pace.values()))) if self.pace else 0.05
        work = sum((cell.runs - len(cell.records)) * self.pace.get(cell, usual) for cell in cells)
        work += _FIRST_RUN_GUESS * len({cell.policy.name for cell in cells if cell not in self.pace})
        starting = [cell.policy.label for _, cell, _ in self.running.values() if cell not in self.pace]
        done, total = sum(len(cell.records) for cell in cells), sum(cell.runs for cell in cells)
        return Status(done, total, work / n_lanes, list(dict.fromkeys(starting)))


def crash_message(error: BaseException) -> str:
    if isinstance(error, PolicyError):
        return str(error)
    if type(error).__name__ in ("TerminatedWorkerError", "KilledWorker"):
        return "its worker process died: a crash in native code, an exit, or too little memory"
    return f"its worker failed: {type(error).__name__}: {error}"
