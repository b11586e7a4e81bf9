"""A real Slurm of three nodes, on the loopback of a namespace, that tracks processes by cgroup."""

import shutil
from contextlib import suppress
from pathlib import Path

import pytest

from tests.harness.cluster import require_namespaces
from tests.harness.lab import until

CONFIGURATION = """
ClusterName=test
SlurmctldHost=localhost
SlurmUser=root
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/cgroup
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
SlurmdParameters=config_overrides
KillWait=5
ReturnToService=2
MailProg=/bin/true
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/%n
TmpFS={folder}/%n
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/%n.pid
SlurmdLogFile={folder}/%n.log
NodeName=n[1-3] NodeHostname=localhost NodeAddr=127.0.0.1 Port=[17001-17003] CPUs=8
PartitionName=all Nodes=ALL Default=YES State=UP
"""
NODES = ("n1", "n2", "n3")
PMI = {"openmpi": "--mpi=pmix", "mpich": "--mpi=pmi2"}


class Slurm:
    def __init__(self, lab):
        require_namespaces()
        if not Path("/sys/fs/cgroup/freezer").is_dir():
            pytest.skip("this machine lacks the freezer of cgroup v1")
        if not shutil.which("slurmd"):
            pytest.skip("needs slurmd")
        self.lab = lab
        as_user, lab.prefix = lab.prefix, []
        folder = lab.folder / "slurm"
        for name in ("state", *NODES):
            (folder / name).mkdir(parents=True)
        (folder / "slurm.conf").write_text(CONFIGURATION.format(folder=folder))
        (folder / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
        (folder / "plugstack.conf").write_text("")
        lab.env.update(
            SLURM_CONF=str(folder / "slurm.conf"),
            SLURM_PMIX_FENCE="ring",  # Or Open MPI may crash; see cli/launch/environment.cc.
            OMPI_MCA_btl_tcp_if_include="lo",
            OMPI_MCA_oob_tcp_if_include="lo",
        )

        # Slurm resolves names only where there is an address besides 127.0.0.1.
        script = (
            "ip link set lo up && ip addr add 127.0.0.2/8 dev lo && "
            f"touch {folder}/up && exec sleep infinity"
        )
        network = lab.spawn(["unshare", "--net", "sh", "-c", script])
        until((folder / "up").exists)
        lab.prefix = ["nsenter", f"--target={network.pid}", "--net"]
        self.daemons = [
            lab.spawn(["slurmctld", "-D"]),
            *(lab.spawn(["slurmd", "-D", "-N", node]) for node in NODES),
        ]
        lab.prefix += as_user
        until(
            lambda: (
                lab.call(["sinfo", "-h", "-o", "%t %D"], status=None).stdout.split()
                == ["idle", "3"]
            )
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.lab.call(["scancel", "--partition=all", "--signal=KILL"], status=None)
        with suppress(AssertionError):
            self.drain()
        for node in NODES:
            with suppress(OSError):
                Path(f"/sys/fs/cgroup/freezer/slurm_{node}").rmdir()

    def sbatch(self, script, *flags):
        """Returns the batch job's id. Its output goes to ID.out."""
        # All three nodes are one host, so their ranks are told apart by name.
        prolog = self.lab.folder / "prolog"
        prolog.write_text('#!/bin/sh\necho "export RANKTAP_NODE=$SLURMD_NODENAME"\n')
        prolog.chmod(0o755)
        text = f"#!/bin/bash\nexport SLURM_TASK_PROLOG={prolog}\n{script}\n"
        return self.lab.call(
            ["sbatch", "--parsable", "--output=%j.out", *flags], stdin=text
        ).stdout.strip()

    def output(self, job):
        return (self.lab.folder / f"{job}.out").read_text()

    def drain(self, seconds=60):
        until(lambda: not self.lab.call(["squeue", "-h"]).stdout, seconds)
