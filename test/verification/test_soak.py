"""Random RMA programs on random layouts, flavours and settings, while processes stall at random.

Ranks stall of their own accord, and any process may be stopped from here. TEST_SOAK_SECONDS runs
as many seeds as fit, from TEST_SOAK_FIRST on.
"""

import contextlib
import itertools
import os
import random
import signal
import threading
import time
from collections import Counter

from launch import (
    MIXED,
    NODE_SIZE,
    NOTHING_EAGER,
    ONE_NODE,
    TWO_GHOSTS,
    TWO_NODES,
    Layout,
    published_pids,
)

SECONDS = int(os.environ.get("TEST_SOAK_SECONDS", 0))
FIRST = int(os.environ.get("TEST_SOAK_FIRST", 0))
FLAVOURS = ["allocate", "malloc", "alloc_mem", "dynamic", "shared"]
ONE_NODE_LAYOUTS = [ONE_NODE, Layout("three_ranks", nodes=1, ranks=3)]
LAYOUTS = [TWO_NODES, NODE_SIZE, MIXED, TWO_GHOSTS, Layout("three_nodes", nodes=3, ranks=1)]
SETTINGS = {
    "WRAITH_COMBINE": [1, 1, 0],
    "WRAITH_DOORBELL": [1, 1, 1, 0],
}


def stop_now_and_then(folder, draw, over, totals):
    """A handle on each process keeps a signal from reaching another that has taken its id."""
    handles = {}
    while not over.wait(draw.expovariate(1 / 0.03)):
        pids = [pid for pid in published_pids(folder) if pid]
        with contextlib.suppress(ProcessLookupError, FileNotFoundError, IndexError):
            pid = draw.choice(pids)
            if pid not in handles:
                if os.readlink(f"/proc/{pid}/cwd") != str(folder):
                    continue
                handles[pid] = os.pidfd_open(pid)
            signal.pidfd_send_signal(handles[pid], signal.SIGSTOP)
            time.sleep(0.0002 * 2 ** draw.uniform(0, 8))
            signal.pidfd_send_signal(handles[pid], signal.SIGCONT)
            totals["stops"] += 1
    for handle in handles.values():
        os.close(handle)


def run_seed(served, folder, seed, totals):
    draw = random.Random(seed)
    flavour = FLAVOURS[seed % len(FLAVOURS)]
    layout = draw.choice(ONE_NODE_LAYOUTS if flavour == "shared" else LAYOUTS + ONE_NODE_LAYOUTS)
    env = {name: draw.choice(values) for name, values in SETTINGS.items()}
    env.update(draw.choice([{}, {}, {}, NOTHING_EAGER]))
    env.update(TEST_FLAVOUR=flavour, TEST_STALLS=1, WRAITH_STUCK_SECONDS=60)
    case = "on_a_dynamic_window" if flavour == "dynamic" else "random_program"
    for path in folder.glob("pid.*"):
        path.unlink()
    over = threading.Event()
    stopper = threading.Thread(target=stop_now_and_then, args=(folder, draw, over, totals))
    stopper.start()
    try:
        job = served(layout, "model", case, seed, env=env, timeout=150)
    finally:
        over.set()
        stopper.join()
    totals.update({"programs": 1, flavour: 1, **job.report["operations"]})


def test_soak(served, tmp_path):
    totals, end = Counter(), time.monotonic() + SECONDS
    for seed in itertools.count(FIRST):
        run_seed(served, tmp_path.resolve(), seed, totals)
        if totals["programs"] >= 2 * len(FLAVOURS) and time.monotonic() > end:
            break
    print(dict(totals))
    assert all(totals[name] for name in ["direct", "ghost", "stops", *FLAVOURS])
