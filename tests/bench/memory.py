"""How much ranktap adds to the peak resident memory of a LAMMPS rank."""

from tests.harness.lab import MELT, mpirun

COMMAND = mpirun("openmpi", 2, "/usr/bin/time", "--format=peak %M", *MELT)


def mebibytes(result):
    peaks = [
        int(line.split()[1]) for line in result.stderr.splitlines() if line.startswith("peak ")
    ]
    return sum(peaks) / len(peaks) / 1024


def measure(lab):
    yield (
        "added to a LAMMPS rank, MiB",
        [mebibytes(lab.run(COMMAND)) - mebibytes(lab.call(COMMAND)) for _ in range(7)],
        2,
    )
