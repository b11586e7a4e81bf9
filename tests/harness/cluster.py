"""Hosts made of namespaces and joined by a bridge. They share all files but /dev/shm."""

import os
import subprocess

import pytest

from tests.harness.lab import launcher_of, until


def require_namespaces():
    if (
        subprocess.run(
            ["unshare", "--net", "--mount", "true"], capture_output=True, check=False
        ).returncode
        != 0
    ):
        pytest.skip("this machine lacks the right to make namespaces")


class Host:
    """Lasts until the lab ends its processes."""

    def __init__(self, lab, name, *more_namespaces):
        self.lab = lab
        ready = lab.folder / f"host-{name}"
        script = (
            f"hostname {name} && ip link set lo up && echo $$ >{ready}.new && "
            f"mv {ready}.new {ready} && exec sleep infinity"
        )
        subprocess.Popen(
            ["unshare", "--net", "--uts", "--mount", *more_namespaces, "sh", "-c", script],
            env=lab.env,
        )
        until(ready.exists)
        self.pid = int(ready.read_text())
        self.enter = ["nsenter", f"--target={self.pid}", "--all", f"--wdns={lab.folder}"]

    def sh(self, script):
        subprocess.run([*self.enter, "sh", "-ec", script], check=True)

    def hide(self, folder, size="16m"):
        """Gives this host an empty folder of its own there."""
        self.sh(f"mkdir -p {folder}; mount -t tmpfs -o size={size} none {folder}")


class Cluster:
    """The lab's commands run on `login`, unless moved with on(). Node b's uptime is a day ahead."""

    NAMES = ("login", "login2", "a", "b")

    def __init__(self, lab):
        require_namespaces()
        self.lab = lab
        # Open MPI 5 would put the programs of an MPMD line on one node.
        del lab.env["PRTE_MCA_rmaps_default_mapping_policy"]
        self.switch = Host(lab, "switch")
        self.switch.sh("ip link add hub type bridge; ip link set hub up")
        addresses = {name: f"10.77.0.{number}" for number, name in enumerate(self.NAMES, 1)}
        names = lab.folder / "hosts"
        names.write_text(
            "127.0.0.1 localhost\n"
            + "".join(f"{address} {name}\n" for name, address in addresses.items())
        )
        self.hosts = {}
        for name, address in addresses.items():
            skew = ["--time", "--monotonic=86400", "--fork"] if name == "b" else []
            host = self.hosts[name] = Host(lab, name, *skew)
            self.switch.sh(
                f"ip link add to-{name} master hub up type veth peer name eth0 netns {host.pid}"
            )
            host.sh(
                f"ip addr add {address}/24 dev eth0; ip link set eth0 up;"
                f"mount --bind {names} /etc/hosts; mount -t tmpfs none /dev/shm"
            )

        # Like ssh, it passes on nothing of the caller's environment.
        self.rsh = lab.folder / "rsh"
        self.rsh.write_text(
            "#!/bin/sh\n"
            'while [ "${1#-}" != "$1" ]; do shift; done\n'
            "host=$1; shift\n"
            f"exec env -i PATH={os.defpath}:/usr/sbin HOME=/ TEST_LAB={lab.folder} "
            f'nsenter --target="$(cat {lab.folder}/host-$host)" --all sh -c "$*"\n'
        )
        self.rsh.chmod(0o755)
        self.on("login")

    def on(self, name):
        self.lab.prefix = self.hosts[name].enter

    def host_of(self, pid):
        def namespace(of):
            return os.readlink(f"/proc/{of}/ns/uts")

        (name,) = [n for n, host in self.hosts.items() if namespace(host.pid) == namespace(pid)]
        return name

    def launcher(self, mpi, ranks_each=1):
        """Fills nodes a and b; the number of ranks and the program come after it."""
        nodes = f"a:{ranks_each},b:{ranks_each}"
        if mpi == "mpich":
            return ["mpirun.mpich", "-launcher", "rsh", "-launcher-exec", self.rsh, "-hosts", nodes]
        return [
            launcher_of(mpi),
            "--mca",
            "plm_rsh_agent",
            self.rsh,
            "--bind-to",
            "none",
            "-H",
            nodes,
        ]

    def block(self, port):
        """Silently drops what others send to this port of the login node."""
        self.hosts["login"].sh(
            "nft add table inet wall;"
            "nft add chain inet wall in '{ type filter hook input priority 0; }';"
            f"nft add rule inet wall in iifname eth0 tcp dport {port} drop"
        )

    def unblock(self):
        self.hosts["login"].sh("nft delete table inet wall")
