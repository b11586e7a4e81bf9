"""Twenty steps, and then what the argument names. A comment marks each line that a test expects."""

import os
import sys
import time
import zlib

from mpi4py import MPI

world = MPI.COMM_WORLD
way = sys.argv[1]


def exchange():
    world.Barrier()  # first
    world.Barrier()  # second
    return [world.Barrier() for _ in range(2)]  # comprehension


def größe():
    world.Barrier()  # foreign


def relax(seconds):
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        sum(i * i for i in range(2000))


def pack(data):
    zlib.compress(data, 9)


def wait_for_input():
    time.sleep(600)  # asleep


def check(step):
    raise ValueError(step)  # raised


for _ in range(20):
    exchange()
größe()
# Each of these is freed before the next is made, and so takes its place in memory.
for number in range(1, 6):
    exec(compile("\n" * number + "world.Allreduce(MPI.IN_PLACE, bytearray(0))", "made.py", "exec"))

if world.rank == 1 and way == "sleep":
    wait_for_input()  # calls it
if world.rank == 1 and way == "raise":
    check(7)
if way == "deadlock":
    import ctypes

    # A helper thread, as NumPy has.
    libc = ctypes.CDLL(None)
    libc.pthread_create(ctypes.byref(ctypes.c_long()), None, libc.pause, None)
    world.Recv(bytearray(1), 1 - world.rank)  # receives
noise = os.urandom(1 << 19)
while way in ("relax", "pack") and not world.bcast(os.path.exists("stop")):  # asks
    open("started", "w").close()
    relax(0.06 if world.rank == 1 else 0.01) if way == "relax" else pack(noise)
world.Barrier()  # last
