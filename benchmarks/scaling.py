"""Each learner at ten times the users, runs, states, actions and types, one at a time."""

import time
import tracemalloc

from abandonbench import compare
from abandonbench.report.terminal import Column, Table

BASE = {"users": 2000, "runs": 2, "states": 6, "actions": 4, "types": 5}
POLICIES = ["kl-ulcb", "thompson", "q-learning", "psrl", "artdp", "lar", "steward"]


def cost(policy, settings):
    """Nanoseconds per decision, and the peak of what the job allocates in megabytes."""

    def job():
        results = compare("synthetic", policy, settings=settings, jobs=1, cache="off", progress=False)
        return results.rows[0].records["lifetime"].sum() * settings["users"]

    began = time.process_time()
    decisions = job()
    nanoseconds = (time.process_time() - began) / decisions * 1e9
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return f"{nanoseconds:,.0f} / {peak / 1e6:.0f}"


def measure():
    # Ten times the types span the same range of temperaments, and so live as long.
    sizes = [
        BASE,
        *(BASE | {key: 10 * value} | ({"distance": 0.01} if key == "types" else {}) for key, value in BASE.items()),
    ]
    rows = []
    for policy in POLICIES:
        cost(policy, BASE | {"users": 2})
        rows.append([policy, *(cost(policy, size) for size in sizes)])
    columns = [Column("policy", False), Column("base"), *(Column(f"10 × {key}") for key in BASE)]
    return Table("Nanoseconds per decision / MB allocated, on synthetic", columns, rows)
