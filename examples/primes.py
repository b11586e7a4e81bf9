"""Counts primes, and says which rank had the most to do.

ranktap run -- mpirun -n 4 python3 primes.py
"""

import ranktap
from mpi4py import MPI

world = MPI.COMM_WORLD
BLOCKS, BLOCK = 20, 2000


@ranktap.region
def count_primes(numbers: range) -> int:
    return sum(n > 1 and all(n % d for d in range(2, int(n**0.5) + 1)) for n in numbers)


primes = 0
for block in range(BLOCKS):
    with ranktap.region("block"):
        mine = count_primes(range(block * BLOCK + world.rank, (block + 1) * BLOCK, world.size))
        primes += world.allreduce(mine)
    ranktap.progress(block + 1, BLOCKS)

summary = ranktap.reduce(world)
if world.rank == 0:
    print(f"{primes} primes; rank {summary.get('block/count_primes').max_rank} worked the longest")
    print(summary)
