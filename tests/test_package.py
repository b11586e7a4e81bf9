"""What tools/package makes, and another Bazel workspace."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.harness.lab import MELT, TOP, mpirun

pytestmark = pytest.mark.full

CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
OLD_GLIBC = CACHE / "ranktap/old-glibc/x86_64-conda-linux-gnu/sysroot/lib64"


def package(pattern):
    for found in (TOP / "build/package").glob(pattern):
        return found
    pytest.skip("tools/package needs micromamba")


def unpack(lab):
    subprocess.run(["tar", "-C", lab.folder, "-xf", package("*.tar.gz")], check=True)
    (tree,) = lab.folder.glob("ranktap-*")
    return tree.rename(lab.folder / "my tools")


def check_lammps(lab):
    lab.run(mpirun("openmpi", 2, *MELT))
    assert "MPI_Allreduce" in lab.ranktap("report").stdout
    assert lab.profile().calls("Send", rank=0) > 0


def test_the_tarball_needs_only_the_glibc_of_rhel_8(lab):
    tree = unpack(lab)
    programs = [tree / "bin/ranktap", tree / "lib/libranktap.so", *tree.glob("libexec/ranktap/*")]
    headers = lab.call(["readelf", "--dynamic", "--version-info", *programs]).stdout
    needed = set(re.findall(r"NEEDED.*\[(\w+)", headers))
    assert needed <= {"libc", "libm", "libdl", "libpthread", "librt", "ld"}
    assert max(map(int, re.findall(r"GLIBC_2\.(\d+)", headers))) <= 28
    assert "PATH)" not in headers

    loader = [OLD_GLIBC / "ld-2.28.so", "--library-path", OLD_GLIBC]
    lab.program = tree / "bin/ranktap"
    sample = TOP / "tests/samples/version-1.ranktap"
    assert "halo" in lab.call([*loader, lab.program, "report", sample]).stdout


def test_the_tarball_measures_lammps_from_a_path_with_a_space(user):
    user.program = unpack(user) / "bin/ranktap"
    check_lammps(user)


def test_so_does_the_deb(user):
    subprocess.run(["dpkg-deb", "--extract", package("*.deb"), user.folder / "root"], check=True)
    user.program = user.folder / "root/usr/bin/ranktap"
    check_lammps(user)


def test_the_module_file_finds_its_tree(lab):
    tree = unpack(lab).rename(lab.folder / "tree")
    script = f"""source /usr/share/modules/init/bash
        module use {tree}/share/modulefiles; module load ranktap
        command -v ranktap; man -w ranktap; pkg-config --exists ranktap
        /usr/bin/python3 -B -c 'import ranktap'"""
    assert lab.call(["bash", "-ec", script]).stdout.split() == [
        f"{tree}/bin/ranktap",
        f"{tree}/share/man/man1/ranktap.1",
    ]


@pytest.mark.timeout(1000)
def test_another_bazel_workspace_can_link_the_library(lab):
    manual = (TOP / "docs/installing.md").read_text()
    workspace, rules = re.findall(r"(?s)```starlark\n(.*?)```", manual)
    stand_ins = re.search(r"(?s)\[local_repository.*?\]\]", (TOP / "WORKSPACE").read_text())[0]
    (lab.folder / "app").mkdir()
    (lab.folder / "app/WORKSPACE").write_text(
        stand_ins.replace('"tools/', f'"{TOP}/tools/')
        + "\n"
        + workspace.replace("../ranktap", str(TOP))
    )
    (lab.folder / "app/BUILD").write_text(rules)
    (lab.folder / "app/app.cc").write_text(
        '#include <ranktap.hpp>\nint main() { RANKTAP_SCOPE("solve"); }\n'
    )
    cache = f"--disk_cache={CACHE}/ranktap/bazel"
    script = f"cd app; bazel --batch --output_base={lab.folder}/out build {cache} //:app"
    lab.spawn(["sh", "-c", script]).result(seconds=900)
    assert lab.measure(["app/bazel-bin/app"]).total("calls", "regions", path=["solve"]) == 1
    shutil.rmtree(lab.folder / "out", ignore_errors=True)
