"""Windows over NumPy arrays through mpi4py. The arguments name the flavours to try."""

import json
import sys

import numpy as np
from mpi4py import MPI

WORDS = 64
world = MPI.COMM_WORLD
after, before = (world.rank + 1) % world.size, (world.rank - 1) % world.size
operations = [0] * world.size


def exercise(win, flavour, mine, start=0):
    """Every call, on the doubles from byte `start` of the next rank."""

    def at(word, count=1, datatype=MPI.DOUBLE):
        return start + 8 * word, count, datatype

    assert (win.flavor, win.model, win.group_size) == (flavour, MPI.WIN_UNIFIED, world.size)
    ramp, got, one = np.arange(8.0), np.zeros((5, 8)), np.ones(1)
    every_other = MPI.DOUBLE.Create_vector(8, 1, 2).Commit()
    mine[:] = 0
    win.Fence()
    win.Put(ramp + world.rank, after, at(0, 8))
    win.Accumulate(ramp, after, at(8, 1, every_other))
    win.Fence(MPI.MODE_NOSUCCEED)
    every_other.Free()
    assert (mine[:8] == ramp + before).all() and (mine[8:24:2] == ramp).all()

    win.Lock_all()
    win.Get(got[0], after, at(0, 8))
    win.Get_accumulate(ramp, got[1], after, at(24, 8))
    win.Fetch_and_op(one, got[2, :1], after, at(32)[0])
    swap = np.array([one.view("i8")[0], 0, -1])
    win.Compare_and_swap(swap[:1], swap[1:2], swap[2:], after, at(33)[0])
    requests = [
        win.Rget(got[3], after, at(0, 8)),
        win.Rget_accumulate(ramp, got[4], after, at(24, 8)),
        win.Rput(one, after, at(34)),
        win.Raccumulate(one, after, at(35)),
    ]
    MPI.Request.Waitall(requests)
    win.Unlock_all()
    world.Barrier()
    win.Fence(MPI.MODE_NOSUCCEED)
    assert (got == [ramp + world.rank, 0 * ramp, 0 * ramp, ramp + world.rank, ramp]).all()
    assert swap[2] == 0 and (mine[24:32] == 2 * ramp).all() and (mine[32:36] == 1).all()
    operations[after] += 10
    win.Free()


def allocated():
    win = MPI.Win.Allocate(8 * WORDS, comm=world)
    exercise(win, MPI.WIN_FLAVOR_ALLOCATE, np.frombuffer(win.tomemory()))


def created():
    mine = np.empty(WORDS)
    exercise(MPI.Win.Create(mine, comm=world), MPI.WIN_FLAVOR_CREATE, mine)


def dynamic():
    mine = np.empty(WORDS)
    win = MPI.Win.Create_dynamic(comm=world)
    win.Attach(mine)
    exercise(win, MPI.WIN_FLAVOR_DYNAMIC, mine, world.allgather(MPI.Get_address(mine))[after])


def shared():
    win = MPI.Win.Allocate_shared(8 * WORDS, comm=world)
    parts = [np.frombuffer(win.Shared_query(rank)[0]) for rank in range(world.size)]
    parts[after][-1] = 1 + world.rank
    win.Fence()
    assert parts[world.rank][-1] == 1 + before
    exercise(win, MPI.WIN_FLAVOR_SHARED, parts[world.rank])


def attributes():
    seen = []
    key = MPI.Comm.Create_keyval(delete_fn=lambda comm, *_: seen.append(comm == world))
    world.Set_attr(key, "value")
    world.Delete_attr(key)
    assert seen == [True]
    assert world.Get_attr(MPI.TAG_UB) >= 32767


attributes()
flavours = sys.argv[1:]
for name in flavours:
    globals()[name]()
tally = {"checks": 1, "windows": len(flavours), "operations": world.gather(operations)}
if world.rank == 0:
    sys.stdout.write(f"tally {json.dumps(tally)}\n")
