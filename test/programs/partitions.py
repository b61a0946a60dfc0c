"""Partitioned messages round a ring. Rank 0 begins early, and does RMA before the others begin.

With `unused`, the requests are only made and freed, just before the end.
"""

import sys

import numpy
from mpi4py import MPI

PARTS = 4

world = MPI.COMM_WORLD
after, before = (world.rank + 1) % world.size, (world.rank - 1) % world.size
sent, received = numpy.full(8 * PARTS, world.rank), numpy.full(8 * PARTS, -1)
if "unused" in sys.argv:
    (world.Precv_init if world.rank else world.Psend_init)(sent, PARTS, after, tag=0).Free()
    sys.exit()

window = MPI.Win.Allocate(sent.nbytes, comm=world)

if world.rank != 0:
    world.recv(source=0, tag=1)
send = world.Psend_init(sent, PARTS, after, tag=0)
receive = world.Precv_init(received, PARTS, before, tag=0)
for other in range(1, world.size) if world.rank == 0 else []:
    window.Lock(other)
    window.Put(sent, other)
    window.Unlock(other)
    world.send(None, other, tag=1)

send.Start()
receive.Start()
send.Pready_range(0, PARTS - 1)
send.Wait()
receive.Wait()
assert (received == before).all(), received
send.Free()
receive.Free()
window.Free()
