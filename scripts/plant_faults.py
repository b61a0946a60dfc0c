#!/usr/bin/env python3
"""Breaks the library in one place at a time, and fails unless the tests named for it notice.

usage: scripts/plant_faults.py [FAULT...]

It works on a copy of the checkout in build/faults. MPICC chooses the MPI.
"""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

REPO = Path(__file__).resolve().parent.parent
COPY = REPO / "build/faults"


class Fault(NamedTuple):
    file: str  # under src/
    right: str
    wrong: str
    tests: str  # for pytest's -k


FAULTS = {
    # The doorbell.
    "no_ring": Fault(
        "job/doorbell.c",
        "bell_ring(bell_socket,",
        "bell_ring(-1,",
        "sleeps_and_is_woken",
    ),
    "deaf_ghost": Fault(
        "job/bell.c", "(bell_socket, bell->token);", "(bell_socket, 0);", "sleeps_and_is_woken"
    ),
    "no_ring_on_unlock": Fault(
        "redirect/lock.c",
        "if (win_lock_release(&control->win_lock, mode))",
        "if (win_lock_release(&control->win_lock, mode) && 0)",
        "unlock_rings",
    ),
    # Locks.
    "near_lock_never_waits": Fault(
        "redirect/lock.c",
        "if (win_lock_is_turn_of(lock, *ticket, mode))",
        "if (1)",
        "test_synchronisation",
    ),
    "far_lock_never_waits": Fault(
        "ghost/lock_server.c",
        "if (win_lock_is_turn_of(",
        "if (1 || win_lock_is_turn_of(",
        "test_synchronisation",
    ),
    "lock_all_ignores_refusals": Fault(
        "redirect/lock.c", "if (next < end)", "if (next++ < 0)", "test_synchronisation or lock_all"
    ),
    "short_accumulates_share_stripes": Fault(
        "target/apply.c",
        "latch_take(stripe, writing);",
        "latch_take(stripe, writing = 0);",
        "test_atomics",
    ),
    "long_accumulates_take_none": Fault(
        "target/apply.c", "action.atomic ? stripes_of(batch) : 0", "0", "test_atomics"
    ),
    # Order.
    "ghost_sees_no_overlap": Fault(
        "ghost/footprint.h", "return a->process == b->process &&", "return 0 &&", "test_order"
    ),
    "origin_sees_no_overlap": Fault(
        "redirect/route.c", "if (precedence != PRECEDENCE_NONE)", "if (0)", "test_order"
    ),
    "write_spoils_a_get": Fault(
        "ghost/backlog.c", "client->reading; get;", "client->reading; 0;", "test_order"
    ),
    "batch_is_overtaken": Fault(
        "redirect/route.c", "if (protocol != PROTOCOL_BATCH)", "if (0)", "test_order"
    ),
    "windows_never_overlap": Fault(
        "win/window.h", "return window != other &&", "return 0 &&", "test_order"
    ),
    # Flow control and progress.
    "no_share": Fault(
        "redirect/credits.c",
        "return used[lane] <",
        "return 1 || used[lane] <",
        "flow_control or flood",
    ),
    "ghost_starts_all": Fault(
        "ghost/backlog.c",
        "client->started >= (",
        "0 && client->started >= (",
        "flow_control or flood",
    ),
    "one_lane_for_all": Fault("redirect/credits.h", "return urgent ?", "return 0 ?", "urgent"),
    "no_handover": Fault("shim/rank.c", "if (may_block)", "if (0)", "origin_is_blocked"),
    # A target that serves.
    "never_recalls": Fault("redirect/request.c", "if (!offer || ", "if (1 || ", "are_recalled"),
    "recalled_offers_are_served": Fault(
        "ghost/rank_server.c", "if (was_recalled)", "if (0)", "applied_once"
    ),
    "nothing_is_parked": Fault(
        "redirect/dispatch.c",
        "keeps_order(request) && follows_offers ?",
        "0 && follows_offers ?",
        "applied_once",
    ),
    "offers_pass_the_ghost": Fault(
        "redirect/dispatch.c",
        "would_overtake = keeps_order",
        "would_overtake = 0 && keeps_order",
        "applied_once",
    ),
    "offers_stall_in_a_collective": Fault(
        "redirect/origin.h", "origin->requests.dispatch.held;", "0;", "are_recalled"
    ),
    "offered_unlock_is_not_awaited": Fault(
        "redirect/request.c",
        "sent = request->agent == AGENT_GHOST &&",
        "sent =",
        "unlock_is_recalled",
    ),
    "mail_is_not_taken_back": Fault(
        "redirect/mail.c",
        "state == MAIL_POSTED && atomic_compare",
        "state == MAIL_POSTED || atomic_compare",
        "mailbox",
    ),
    "unlock_overtakes": Fault(
        "redirect/lock.c",
        "header.lock.follows = true;",
        "header.lock.follows = false;",
        "overtakes_nothing",
    ),
    # The MPI library's own RMA.
    "host_route_is_overtaken": Fault(
        "redirect/native_rma.c", "        precedes |= is_in_the_way;", "", "applied_once"
    ),
    "host_route_overtakes": Fault(
        "redirect/route.c", "dispatch_is_idle(dispatch, process)", "1", "applied_once"
    ),
    "base_is_not_shifted": Fault(
        "redirect/native_rma.c",
        "rank, COLUMN_SHIFT)",
        "rank, COLUMN_SHIFT) * 0",
        "applied_once or mpi_library or gets_them_all",
    ),
    # The progress thread.
    "thread_ignores_the_rank": Fault(
        "thread/native_lock.h",
        "native_lock_reclaim();",
        "(void)0;",
        "progress_thread_does_not_race",
    ),
    "operator_has_no_veto": Fault(
        "thread/tracking.c", "|| is_predefined(op))", "|| 1)", "unnoticed"
    ),
    "type_has_no_veto": Fault(
        "thread/attribute_veto.c", "if (has_marked_type &&", "if (0 &&", "unnoticed"
    ),
    "comm_has_no_veto": Fault(
        "thread/attribute_veto.c", "if (has_marked_comm &&", "if (0 &&", "unnoticed"
    ),
    "thread_rounds_its_own_way": Fault(
        "thread/demand.c", "fesetmode(&wanted.mode);", "", "unnoticed"
    ),
    "thread_is_not_woken": Fault(
        "thread/demand.c", "if (must_be_woken)", "if (0)", "test_two_sided"
    ),
    "files_run_side_by_side": Fault(
        "thread/file_queue.c", "first_of(entry->access.file) != entry ||", "", "one_file"
    ),
    "steps_move_the_pointer": Fault(
        "thread/file_queue.c", "if (entry->guards_pointer)", "if (0)", "one_file"
    ),
    "origin_never_rings": Fault(
        "thread/ringing.c", "bell_ring(ringing.socket,", "bell_ring(-1,", "rings_its_target"
    ),
}


def run(*command: str | Path, check: bool = True) -> int:
    done = subprocess.run(command, cwd=COPY, capture_output=True, text=True, timeout=1800)
    if check and done.returncode != 0:
        sys.exit(f"{command} failed:\n{done.stdout}{done.stderr}")
    return done.returncode


def is_noticed(fault: Fault) -> bool:
    file = COPY / "src" / fault.file
    source = file.read_text()
    if source.count(fault.right) != 1:
        sys.exit(f"{fault.file} does not have '{fault.right}' exactly once")
    file.write_text(source.replace(fault.right, fault.wrong))
    run("make", "-C", "build", f"-j{os.cpu_count()}", "install")
    file.write_text(source)
    tests_failed = 1
    return run(sys.executable, "-m", "pytest", "-x", "-k", fault.tests, check=False) == tests_failed


def main(names: list[str]) -> int:
    shutil.rmtree(COPY, ignore_errors=True)
    shutil.copytree(REPO, COPY, symlinks=True, ignore=shutil.ignore_patterns("build", ".git"))
    os.environ["TEST_PREFIX"] = str(COPY / "build/prefix")
    parts = "--disable-md --disable-ga-tensor --disable-static --disable-fortran"
    configure = f"../configure MPICC=${{MPICC:-mpicc.mpich}} --prefix=$PWD/prefix {parts}"
    run("sh", "-c", f"./autogen.sh && mkdir build && cd build && {configure}")
    missed = 0
    for name in names or FAULTS:
        noticed = is_noticed(FAULTS[name])
        missed += not noticed
        print(f"{name}: {'noticed' if noticed else 'MISSED'}", flush=True)
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
