import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from functools import partial

import numpy as np
import pytest
from support import GREEDY

from abandonbench import InputError, Policy, compare
from abandonbench.policies.index import UCB

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")


def regrets(results):
    return {row.policy: row.records["regret"].tolist() for row in results.rows}


def wait_until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


class Coin(Policy):
    def __init__(self, problem, rng, bias=0.5):
        self.rng, self.bias = rng, bias

    def act(self, user, state):
        return int(self.rng.random() < self.bias)


def test_numbers_depend_on_neither_workers_nor_order_nor_company():
    policies = {
        "ulcb": "ulcb",
        "random": "random",
        "coin": partial(Coin, bias=0.3),
        "lambda": lambda p, rng: Coin(p, rng),
    }
    job = partial(compare, "movielens", users=60, runs=5, cache="off")
    alone = regrets(job(policies, jobs=1))
    assert regrets(job(dict(reversed(policies.items())), jobs=2)) == alone
    assert regrets(job(["ulcb"], jobs=2))["ulcb"] == alone["ulcb"]
    assert regrets(job(["ulcb"], jobs=1, seed=1))["ulcb"] != alone["ulcb"]


BROKEN = """
import ctypes, os, sys
from abandonbench import Policy
class Raises(Policy):
    def act(self, user, state):
        return {}[state]
class Forgets(Policy):
    def act(self, user, state):
        print("chatter")
class Negative(Policy):
    def act(self, user, state):
        return -1
class Exits(Policy):
    def act(self, user, state):
        sys.exit(0)
class Crashes(Policy):
    def act(self, user, state):
        os._exit(9)
class Threads(Policy):
    def act(self, user, state):
        return int(os.environ["OPENBLAS_NUM_THREADS"]) + int(os.environ["OMP_NUM_THREADS"]) - 2
"""


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_broken_policy_fails_its_own_row_only(cli, tmp_path, jobs):
    (tmp_path / "broken.py").write_text(BROKEN)
    (tmp_path / "unloadable.py").write_text("import numpy\nimport nowhere")
    expected = {
        "broken.py:Raises": "KeyError: 5 (broken.py, line 6, in act)",
        "broken.py:Forgets": "act returned None for user 0 in state 5",
        "broken.py:Negative": "act returned -1",
        "broken.py:Exits": "SystemExit",
        "broken.py:Crashes": "worker process died",
        "unloadable.py:Mine": "No module named 'nowhere' (unloadable.py, line 2",
    }
    policies = [f"--policy={spec}" for spec in [*expected, "broken.py:Threads", "static:action=0"]]
    done = cli("compare", "-s", "synthetic", *policies, "--users=20", "--runs=3", "-j", jobs, "--format=json", status=1)
    *failed, threads, static = json.loads(done.stdout)["results"]
    for row in failed:
        assert row["status"] == "failed"
        assert expected[row["policy"]] in row["error"].replace(f"{tmp_path}{os.sep}", "")
        assert f"{row['policy']} failed" in done.stderr
    assert threads["regret_runs"] == static["regret_runs"] != []  # one BLAS thread each


def test_installed_plugins_are_found_and_a_broken_one_is_named_and_skipped(cli, tmp_path):
    (tmp_path / "mine.py").write_text(
        GREEDY
        + "def small():\n    import abandonbench\n    return abandonbench.load_scenario('maba-soft', users=9, runs=2)"
    )
    (tmp_path / "mine-1.0.dist-info").mkdir()
    (tmp_path / "mine-1.0.dist-info/METADATA").write_text("Name: mine\nVersion: 1.0\n")
    (tmp_path / "mine-1.0.dist-info/entry_points.txt").write_text(
        "[abandonbench.policies]\nGreedy = mine:Greedy\nbroken = nowhere:X\nucb = nowhere:X\n"
        "[abandonbench.scenarios]\nsmall = mine:small\nlost = nowhere:make\n"
    )
    env = {"PYTHONPATH": str(tmp_path)}
    listing = json.loads(cli("list", "--format=json", env=env).stdout)
    items = {item["name"]: item for item in listing["policies"] + listing["scenarios"]}
    assert (items["greedy"]["origin"], items["greedy"]["settings"]) == ("mine 1.0", {"optimism": 1.0})
    assert items["ucb"]["origin"] == "built in"
    assert all("No module named 'nowhere'" in items[name]["unavailable"] for name in ("broken", "lost"))
    done = cli("compare", "-s", "small", "-p", "greedy:optimism=2", "-p", "broken", "--format=json", status=1, env=env)
    assert [(row["status"], row["users"]) for row in json.loads(done.stdout)["results"]] == [("ok", 9), ("failed", 9)]


@pytest.mark.parametrize("jobs", [1, 2])
def test_two_plugins_keep_their_own_helpers_of_one_name(tmp_path, jobs):
    source = "import utils\nclass M:\n    def __init__(self, *args, more=0): pass\n    def observe(self, *_): pass\n"
    source += "    def act(self, user, state):\n        import late\n        return utils.A + late.A"
    for folder, action in (("v1", 0), ("v2", 1)):
        (tmp_path / folder).mkdir()
        for name, text in {"pol.py": source, "utils.py": f"A = {action}", "late.py": f"A = {action}"}.items():
            (tmp_path / folder / name).write_text(text)
    policies = [f"{tmp_path}/v1/pol.py:M", f"{tmp_path}/v2/pol.py:M:more=1", "static:action=0", "static:action=2"]
    scores = list(regrets(compare("synthetic", policies, users=20, runs=4, jobs=jobs)).values())
    assert scores[:2] == scores[2:]


def test_a_helper_changed_by_the_script_reaches_the_workers(tmp_path):
    (tmp_path / "config.py").write_text("ACTION = 0")
    (tmp_path / "main.py").write_text(
        "import config, abandonbench\nconfig.ACTION = 3\nclass Mine(abandonbench.Policy):\n"
        "    def act(self, user, state):\n        return config.ACTION\n"
        "print(abandonbench.compare('synthetic', [Mine, 'static:action=3'], users=20, runs=2, jobs=2).to_json())"
    )
    done = subprocess.run([sys.executable, "main.py"], cwd=tmp_path, capture_output=True, text=True, check=True)
    mine, static = json.loads(done.stdout)["results"]
    assert (mine["regret_runs"], done.stderr) == (static["regret_runs"], "")


def test_values_from_python_reach_a_policy_as_they_are():
    policies = [partial(UCB, c=np.int64(1)), "ucb:c=1", partial(Coin, bias=np.array([0.5])[0]), Coin]
    scores = list(regrets(compare("synthetic", policies, users=20, runs=2, jobs=np.int64(1))).values())
    assert scores[::2] == scores[1::2]


ENDLESS = """
import pathlib
from abandonbench import Policy
class Slow(Policy):
    compiled = True
    def __init__(self, problem, rng):
        self.x = 0.5
        pathlib.Path("started").touch()
    def act(self, user, state):
        for _ in range(10_000):
            self.x = 3.9 * self.x * (1 - self.x)
        return 0
"""


@posix_only
@pytest.mark.parametrize("in_process", [False, True])
def test_ctrl_c_stops_a_compiled_run_that_would_take_minutes(tmp_path, in_process):
    (tmp_path / "slow.py").write_text(ENDLESS)
    api = ["-c", "import abandonbench; abandonbench.compare('maba', 'slow.py:Slow', users=10**6, runs=1, jobs=1)"]
    command = ["-m", "abandonbench", "compare", "-s", "maba", "-p", "slow.py:Slow", "--users", "1000000"]
    job = subprocess.Popen(
        [sys.executable, *(api if in_process else command)],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    try:
        wait_until((tmp_path / "started").exists)
        time.sleep(4)
        os.killpg(job.pid, signal.SIGINT)
        messages = job.communicate(timeout=15)[1]  # returns only once the workers have closed the pipe too
    finally:
        job.kill()
    assert "KeyboardInterrupt" in messages if in_process else (job.returncode, messages.strip()) == (130, "")


@posix_only
def test_workers_do_not_outlive_a_killed_command(tmp_path):
    (tmp_path / "slow.py").write_text(ENDLESS)
    command = [sys.executable, "-m", "abandonbench", "compare", "-s", "maba", "-p", "slow.py:Slow", "--users=1000000"]
    job = subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE)
    wait_until((tmp_path / "started").exists)
    job.kill()
    job.communicate(timeout=30)  # times out while any worker holds the pipe
    assert job.returncode == -signal.SIGKILL


class Dawdler(Coin):
    def __init__(self, problem, rng, folder):
        super().__init__(problem, rng)
        (folder / str(os.getpid())).touch()
        time.sleep(0.15)


@posix_only
def test_a_dask_cluster_gives_the_same_numbers_though_a_worker_is_killed(tmp_path):
    pytest.importorskip("distributed")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    address, dask = f"tcp://127.0.0.1:{port}", [sys.executable, "-m", "dask"]
    loopback = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    commands = [
        ["scheduler", "--port", str(port), *loopback],
        *[["worker", address, "--nthreads=1", "--no-nanny", *loopback]] * 2,
    ]
    cluster = [subprocess.Popen([*dask, *command], stderr=subprocess.DEVNULL, cwd=tmp_path) for command in commands]

    def kill_a_busy_worker():
        wait_until(lambda: (tmp_path / str(cluster[1].pid)).exists())
        cluster[1].kill()

    killer = threading.Thread(target=kill_a_busy_worker)
    try:
        killer.start()
        job = partial(compare, "synthetic", users=40, runs=24, cache="off")
        remote = job({"coin": partial(Dawdler, folder=tmp_path), "ulcb": "ulcb"}, scheduler=address)
        assert cluster[1].wait(timeout=5) == -signal.SIGKILL
    finally:
        for process in cluster:
            process.kill()
            process.wait()
        killer.join()
    assert regrets(remote) == regrets(job({"coin": Coin, "ulcb": "ulcb"}, jobs=1))


def test_a_malformed_scheduler_address_is_bad_input():
    pytest.importorskip("distributed")
    with pytest.raises(InputError, match="cannot reach a Dask scheduler"):
        compare("synthetic", "random", scheduler="nonsense://127.0.0.1:1")
