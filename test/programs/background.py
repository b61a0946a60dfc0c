"""Rank 1 stays out of MPI until rank 0's half is complete. Then it runs Python, with the GIL, while
a reduction with an operator of its own is open."""

import threading
import time
from pathlib import Path

import numpy as np
from mpi4py import MPI

world = MPI.COMM_WORLD
mine, got = np.full(100_000, world.rank + 1), np.ones(100_000, dtype=int)


def finish(request, name, expected):
    while world.rank == 1 and not Path(name).exists():
        time.sleep(0.001)
    request.Wait()
    Path(name).touch()
    assert (got == expected).all()


def add(values, sums, _):
    assert threading.current_thread() is threading.main_thread()
    np.frombuffer(sums, dtype=int)[:] += np.frombuffer(values, dtype=int)


assert MPI.Query_thread() == MPI.THREAD_MULTIPLE
finish(world.Issend(mine, 1) if world.rank == 0 else world.Irecv(got, 0), "message", 1)
finish(world.Iallreduce(mine, got, MPI.MAX), "reduction", 2)

op = MPI.Op.Create(add, commute=True)
request = world.Iallreduce(mine, got, op)
end = time.monotonic() + 0.05 * world.rank
while time.monotonic() < end:
    pass
request.Wait()
assert (got == 3).all()
finish(world.Iallreduce(mine, got, MPI.MIN), "afterwards", 1)
