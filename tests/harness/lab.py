"""Runs real programs under an installed ranktap, with a home of their own."""

import functools
import json
import multiprocessing.connection
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from tests.harness.current_mpis import CURRENT
from tests.harness.profile import Profile

TOP = Path(__file__).resolve().parents[2]
PREFIX = TOP / "build/prefix"
RANKTAP = PREFIX / "bin/ranktap"
GENERATOR = TOP / "bazel-bin/tests/load/generator"
WORKER = os.environ.get("PYTEST_XDIST_WORKER", "")
PROGRAMS = TOP / "build/programs" / WORKER
MPIS = ("openmpi", "mpich")
MELT = ["lmp", "-log", "none", "-in", "/usr/share/lammps/examples/melt/in.melt"]


# Goes before a program, to put each rank on a node of its own.
OWN_NODE = ["sh", "-c", 'RANKTAP_NODE=n$OMPI_COMM_WORLD_RANK$PMI_RANK exec "$0" "$@"']


def launcher_of(mpi):
    return CURRENT[mpi].home / "bin/mpirun" if mpi in CURRENT else f"mpirun.{mpi}"


def mpirun(mpi, ranks, *words):
    return [launcher_of(mpi), "-n", ranks, *words]


@functools.cache
def build(source, mpi="openmpi", *flags, link=False):
    """Compiles a file of tests/programs as a user would. mpi=None takes the plain compiler."""
    source = TOP / "tests/programs" / source
    wrapper, plain = {
        ".c": ("mpicc", "gcc"),
        ".cc": ("mpicxx", "g++"),
        ".F90": ("mpifort", "gfortran"),
    }[source.suffix]
    program = (
        PROGRAMS
        / "".join(map(str, [mpi, *flags, link, source.suffix])).replace("/", "_")
        / source.stem
    )
    program.parent.mkdir(parents=True, exist_ok=True)
    if link:
        found = subprocess.check_output(
            ["pkg-config", "--cflags", "--libs", PREFIX / "lib/pkgconfig/ranktap.pc"], text=True
        )
        flags += tuple(shlex.split(found))
    if mpi in CURRENT:
        flags += tuple(CURRENT[mpi].flags(is_fortran=source.suffix == ".F90"))
    compiler = f"{wrapper}.{mpi}" if mpi in MPIS else plain
    subprocess.run(
        [compiler, "-g", "-O1", "-pthread", source, "-o", program, *flags],
        check=True,
        cwd=program.parent,
    )
    return program


def write_hpcc_input(lab):
    """Debian's example, for two ranks."""
    example = Path("/usr/share/doc/hpcc/examples/_hpccinf.txt").read_text()
    (lab.folder / "hpccinf.txt").write_text(re.sub(r"\d+( +Ps)", r"1\1", example))


def until(condition, seconds=60):
    """Polls until the condition gives something true, and returns that."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.05)
    return result


class Process(subprocess.Popen):
    """A command whose output goes to files, so that what it leaves running holds no pipe."""

    def __init__(self, words, log, stdin, **options):
        self.log = log
        log.with_suffix(".in").write_text(stdin)
        with (
            open(f"{log}.in") as given,
            open(f"{log}.out", "w") as out,
            open(f"{log}.err", "w") as err,
        ):
            super().__init__(
                [str(word) for word in words], stdin=given, stdout=out, stderr=err, **options
            )

    def result(self, status=0, seconds=180):
        """Waits for the end. status=None accepts any."""
        if self.poll() is None:  # Popen.wait would look only every 50 ms, and spoil the benchmarks.
            with open(os.pidfd_open(self.pid), "rb") as end:
                multiprocessing.connection.wait([end], seconds)
        self.wait(0)
        out, err = (
            self.log.with_suffix(end).read_text(errors="replace") for end in (".out", ".err")
        )
        assert status in (None, self.returncode), (
            f"{shlex.join(self.args)} gave {self.returncode}:\n{err}"
        )
        return subprocess.CompletedProcess(self.args, self.returncode, out, err)


class Lab:
    def __init__(self, folder):
        self.folder = folder
        self.home = folder / "home"
        self.program = RANKTAP
        self.started = []
        self.prefix = []  # Words that go before every command.
        self.env = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("RANKTAP_", "SLURM_", "GRPC_"))
        }
        self.env.update(
            RANKTAP_HOME=str(self.home),
            TEST_LAB=str(folder),
            OMP_NUM_THREADS="1",
            OPENBLAS_NUM_THREADS="1",
            OMPI_ALLOW_RUN_AS_ROOT="1",
            OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1",
            OMPI_MCA_rmaps_base_oversubscribe="1",
            OMPI_MCA_mpi_yield_when_idle="1",
            OMPI_MCA_btl_vader_backing_directory=str(folder),
            OMPI_MCA_orte_tmpdir_base=str(folder),
            PRTE_MCA_rmaps_default_mapping_policy=":oversubscribe",
            PRTE_MCA_prte_tmpdir_base=str(folder),
            I_MPI_FABRICS="shm",
            I_MPI_PIN="off",
        )
        if WORKER:  # Or the jobs of all workers would be bound to the first core.
            self.env["OMPI_MCA_hwloc_base_binding_policy"] = "none"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        while processes := self.processes():
            for pid in processes:
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            time.sleep(0.01)
        for process in self.started:
            process.wait()

    def own(self, program):
        """A copy in the lab's folder."""
        return shutil.copy(program, self.folder)

    def processes(self, name=None):
        """The ids of the live processes that descend from this lab's commands."""
        mark = f"TEST_LAB={self.folder}\0".encode()
        found = []
        for entry in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if mark in (entry / "environ").read_bytes() and name in (
                    None,
                    (entry / "comm").read_text().strip(),
                ):
                    found.append(int(entry.name))
        return found

    def agent_of(self, node):
        mark = f"RANKTAP_NODE={node}\0"
        (agent,) = [
            pid
            for pid in self.processes("ranktap-agent")
            if mark in Path(f"/proc/{pid}/environ").read_text()
        ]
        return agent

    def spawn(self, words, stdin="", **options):
        log = self.folder / f"log{len(self.started)}"
        self.started.append(
            Process([*self.prefix, *words], log, stdin, cwd=self.folder, env=self.env, **options)
        )
        return self.started[-1]

    def call(self, words, status=0, **options):
        return self.spawn(words, **options).result(status)

    def ranktap(self, *words, **options):
        return self.call([self.program, *words], **options)

    def start(self, command, *flags, **options):
        return self.spawn(
            [self.program, "run", "--period", "100ms", *flags, "--", *command], **options
        )

    def run(self, command, *flags, status=0, **options):
        return self.start(command, *flags, **options).result(status)

    def measure(self, command, *flags, **options):
        self.run(command, *flags, **options)
        return self.profile()

    def json(self, command):
        return json.loads(self.ranktap(command, "--json").stdout)

    def profile(self, job="last"):
        return Profile.parse(self.ranktap("export", job, "--format", "json").stdout)

    def until(self, condition, job="last"):
        """The job's profile, once it is there and the condition holds of it."""

        def look():
            result = self.ranktap("export", job, status=None)
            profile = result.returncode == 0 and Profile.parse(result.stdout)
            return profile and condition(profile) and profile

        return until(look)

    def connection(self):
        return json.loads((self.home / "collector.json").read_text())

    def ask(self, method, job="last", **fields):
        """A method of the query service, by JSON over HTTP."""
        connection = self.connection()
        script = (
            "import sys, urllib.request as u; _, url, token, job = sys.argv;"
            "headers = {'Content-Type': 'application/json', 'Authorization': 'Bearer ' + token};"
            "request = u.Request(url, job.encode(), headers);"
            "print(u.build_opener(u.ProxyHandler({})).open(request).read().decode())"
        )
        request = json.dumps({"job": job, **fields})
        url = connection["url"] + "ranktap.v1.Query/" + method
        return json.loads(
            self.call([sys.executable, "-c", script, url, connection["token"], request]).stdout
        )

    def timeline(self, job="last"):
        """The timeline's steps."""
        return self.ask("GetTimeline", job, maxSteps=1024, metric="mpi_time_ns").get("steps", [])

    def whole_profile(self, job="last"):
        """An ended job's profile, once its history holds each rank's time exactly once."""

        def is_whole(profile):
            reported = sum(int(step["timeNs"]) for step in self.timeline(job))
            ranks_time = sum(round(rank["seconds"] * 1e9) for rank in profile["ranks"])
            return profile.job["state"] == "finished" and reported == ranks_time

        return self.until(is_whole, job)

    def finish(self, process):
        """Tells ring.c to stop, and returns how many laps it made."""
        (self.folder / "stop").touch()
        laps = int(process.result().stdout.split()[-1])
        (self.folder / "stop").unlink()
        return laps
