"""What a script's own line costs a call, and how well callers are estimated."""

import time

from tests.harness.current_mpis import FETCHED
from tests.harness.lab import TOP, build, mpirun

# A call is from Python if it comes from a folder named mpi4py. So two copies of one loop differ
# only in finding the line.
SCRIPT = """
import ctypes, statistics
from mpi4py import rc
rc.initialize = rc.finalize = False
from mpi4py import MPI
loops = [ctypes.CDLL(f"loops/{name}/each.so") for name in ("pairs", "plain", "mpi4py")]
loops[1].begin()
for loop in loops: loop.each.restype = ctypes.c_double
rounds = [[loop.each() for loop in loops] for _ in range(500)]
print(statistics.median((lines - plain) / floor for floor, plain, lines in rounds))
loops[1].end()
"""


def line_costs(lab):
    pythons = {"Debian's Python": ("/usr/bin/python3", ["mpicc.openmpi"])}
    for home in sorted(FETCHED.glob("python3.*")):
        flags = [f"-I{home}/include", f"-L{home}/lib", "-lmpi", f"-Wl,-rpath,{home}/lib"]
        pythons[home.name] = (home / "bin/python", ["gcc", *flags])
    for name, (python, (compiler, *flags)) in pythons.items():
        for folder, more in (("pairs", ["-DPAIRS"]), ("plain", []), ("mpi4py", [])):
            (lab.folder / "loops" / folder).mkdir(parents=True, exist_ok=True)
            output = ["-O2", "-shared", "-fPIC", "-o", f"loops/{folder}/each.so"]
            lab.call([compiler, TOP / "tests/bench/barriers.c", *output, *more, *flags])
        runs = [lab.run([python, "-c", SCRIPT], "--period", "1s").stdout for _ in range(5)]
        assert lab.profile().total("calls", "sites", file="<string>") == 500 * 2000
        yield f"{name}: the line of a call, F", [float(run) for run in runs], 0.5


def callers_error(lab):
    """Rank 0 waits 15 ms for one caller and 5 ms for the other, and says how long it is."""
    job = lab.start(mpirun("openmpi", 2, build("layers.c", "openmpi", "-O2")), "--period", "1s")
    time.sleep(60)
    (lab.folder / "stop").touch()
    truth = float(job.result().stdout)
    (lab.folder / "stop").unlink()
    rows = lab.profile().rows("callers", rank=0, function="MPI_Allreduce")
    pressure = sum(row["seconds"] for row in rows if "solve_pressure" in row["frames"][-2])
    return 100 * abs(pressure / sum(row["seconds"] for row in rows) - truth)


def measure(lab):
    yield from line_costs(lab)
    errors = [callers_error(lab) for _ in range(3)]
    yield "a caller's share in a minute's run, points off", errors, 5
