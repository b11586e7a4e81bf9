"""The MPIs that tools/test fetches from conda-forge, beside Debian's two."""

import os
from dataclasses import dataclass
from pathlib import Path

import pytest

FETCHED = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "ranktap"


def fetched(name):
    if not (FETCHED / name / "bin").is_dir():
        pytest.skip(f"needs {name} from conda-forge, which tools/test fetches")
    return FETCHED / name


@dataclass(frozen=True)
class Mpi:
    package: str
    abi: str  # Its header in client/mpi/backend/abi.
    version: str  # How it begins to describe itself.
    headers: str = ""  # Another package, if its own has none.

    @property
    def home(self):
        return fetched(self.package)

    def include_flags(self):
        standard = ["-DMPI_ABI"] if self.abi == "standard" else []
        return [f"-I{fetched(self.headers or self.package)}/include", *standard]

    def flags(self, is_fortran):
        libraries = ["mpi_abi" if self.abi == "standard" else "mpi"]
        if is_fortran:
            libraries.insert(0, "mpi_mpifh" if self.abi == "open_mpi" else "mpifort")
        return [
            *self.include_flags(),
            f"-L{self.home}/lib",
            f"-Wl,-rpath,{self.home}/lib",
            *(f"-l{name}" for name in libraries),
        ]


CURRENT = {
    "openmpi5": Mpi("openmpi5", "open_mpi", "Open MPI v5"),
    "mpich5": Mpi("mpich5", "mpich", "MPICH Version: 5"),
    "intel": Mpi("intel", "mpich", "Intel(R) MPI", headers="mvapich"),
    "mvapich": Mpi("mvapich", "mpich", "MVAPICH"),
    "mpich5-abi": Mpi("mpich5", "standard", "MPICH Version: 5"),
    "intel-abi": Mpi("intel", "standard", "Intel(R) MPI", headers="mpich5"),
}
