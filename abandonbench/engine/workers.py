"""Where runs are played: in this process, in local worker processes, or on a Dask cluster."""

import atexit
import contextlib
import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from dataclasses import dataclass
from typing import Any

import numpy as np

from abandonbench.engine.run import Player
from abandonbench.engine.shipping import unpack_policy
from abandonbench.engine.source import source_hash
from abandonbench.errors import InputError, PolicyError, describe
from abandonbench.plugins import NEIGHBOURS

_ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS", "NUMBA_NUM_THREADS"], "1"
)
_IDLE_SECONDS = 20
_WORLDS_KEPT = 8

_spare_workers: list[Any] = []
atexit.register(_spare_workers.clear)  # while loky can still tidy up after them
_worker_memory = threading.local()


@dataclass(frozen=True)
class Workers:
    jobs: int | None = None
    """None means one per core."""
    scheduler: str | None = None
    isolated: bool = False
    """Use a worker process even for one job, so that a crash or Ctrl-C never waits on compiled code."""

    @classmethod
    def of(cls, jobs: "int | Workers | None", scheduler: str | None) -> "Workers":
        return jobs if isinstance(jobs, Workers) else cls(jobs, scheduler)

    @property
    def in_process(self) -> bool:
        return self.jobs == 1 and not self.isolated and not self.scheduler


@dataclass(frozen=True)
class Task:
    """Some runs of one policy. The world and the policy stay pickled, since a worker usually has them already."""

    job: str
    policy_key: int
    policy: bytes
    world_key: int
    world: bytes
    n_users: int
    seed: int
    runs: list[int]
    source: str


def play_task(task: Task) -> list[np.ndarray]:
    if task.source != source_hash():
        raise PolicyError("a worker has another version of abandonbench than this command")
    memory = vars(_worker_memory)
    if memory.get("job") != task.job:
        memory.update(job=task.job, players={}, worlds={})
    players, worlds = memory["players"], memory["worlds"]
    if task.policy_key not in players:
        try:
            players[task.policy_key] = Player(unpack_policy(task.policy))
        except Exception as error:
            raise PolicyError(f"failed to load on a worker: {describe(error)}") from None
    if task.world_key not in worlds:
        if len(worlds) >= _WORLDS_KEPT:
            worlds.clear()
        worlds[task.world_key] = pickle.loads(task.world)
    return [players[task.policy_key].play(worlds[task.world_key], task.n_users, task.seed, run) for run in task.runs]


class InProcess(Executor):
    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        future: Future[Any] = Future()
        try:
            future.set_result(function(*args, **kwargs))
        except PolicyError as error:
            future.set_exception(error)
        return future


class LocalWorker(Executor):
    """One process with one task at a time, so that a crash has one culprit and harms nobody else."""

    def __init__(self) -> None:
        self._pool: Any = None
        self._last: Future[Any] | None = None

    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        from loky import BrokenProcessPool, ProcessPoolExecutor

        with _interrupts_held():
            if self._pool is not None:
                with contextlib.suppress(BrokenProcessPool):
                    self._last = future = self._pool.submit(function, *args, **kwargs)
                    return future
            self._pool = ProcessPoolExecutor(
                1, timeout=_IDLE_SECONDS, initializer=_prepare_worker, initargs=(os.getpid(),), env=_ONE_THREAD
            )
            self._last = future = self._pool.submit(function, *args, **kwargs)
        return future

    @property
    def busy(self) -> bool:
        return self._last is not None and not self._last.done()

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        if self._pool is not None:
            self._pool.shutdown(wait=wait, kill_workers=self.busy)


@contextlib.contextmanager
def open_lanes(workers: Workers, most: int, only_built_ins: bool) -> Iterator[list[Executor]]:
    """Up to `most` executors, each to be given one task at a time."""
    if workers.in_process:
        yield [InProcess()]
    elif workers.scheduler:
        with _connect(workers.scheduler) as client:
            # A cluster that a batch system is still filling gets enough tasks for workers yet to come.
            threads = workers.jobs or max(2 * sum(client.nthreads().values()), 64)
            yield [client.get_executor(pure=False)] * min(most, threads)
    else:
        import loky

        NEIGHBOURS.restore_path()  # workers inherit it
        # Workers that have met no plugin hold nothing that can go stale, so the next job may have them.
        count = min(most, workers.jobs or loky.cpu_count())
        lanes = [_spare_workers.pop() if _spare_workers and only_built_ins else LocalWorker() for _ in range(count)]
        try:
            yield list(lanes)
        finally:
            for lane in lanes:
                if only_built_ins and not lane.busy:
                    _spare_workers.append(lane)
                else:
                    lane.shutdown(wait=lane.busy)


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("a scheduler needs Dask. Install abandonbench with the extra [dask].") from None
    try:
        return Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None


@contextlib.contextmanager
def _interrupts_held() -> Iterator[None]:
    """A process started here inherits the mask, so Ctrl-C cannot catch it half started."""
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _prepare_worker(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent stops us
    os.dup2(2, 1)  # what a policy prints is no result
    threading.Thread(target=_exit_with_parent, args=(parent,), daemon=True).start()


def _exit_with_parent(parent: int) -> None:
    """A parent that is killed cannot stop us."""
    while sys.platform == "win32" or os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)
