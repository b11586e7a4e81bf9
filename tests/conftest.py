import os
import shutil
import tempfile
from pathlib import Path

import pytest

from tests.harness.browser import open_browser
from tests.harness.cluster import Cluster
from tests.harness.lab import MPIS, PREFIX, Lab
from tests.harness.postgres import NOBODY, Postgres
from tests.harness.slurm import Slurm


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if {"slurm", "users_slurm"} & set(item.fixturenames):  # Its cgroups have fixed names.
            item.add_marker(pytest.mark.xdist_group("slurm"))


@pytest.fixture
def lab(tmp_path_factory):
    # A short name, since Open MPI puts sockets under it.
    with Lab(tmp_path_factory.mktemp("lab")) as lab:
        yield lab


@pytest.fixture
def user():
    """A lab whose commands are not root's. The checkout may be out of their reach."""
    with tempfile.TemporaryDirectory() as name, Lab(Path(name)) as lab:
        if os.geteuid() == 0:
            os.chown(name, NOBODY, NOBODY)
            lab.program = shutil.copytree(PREFIX, lab.folder / "prefix") / "bin/ranktap"
            lab.prefix = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
            lab.env["HOME"] = name
        yield lab


@pytest.fixture(params=MPIS)
def mpi(request):
    return request.param


@pytest.fixture
def browser():
    with open_browser() as browser:
        yield browser


@pytest.fixture
def cluster(lab):
    return Cluster(lab)


@pytest.fixture
def slurm(lab):
    with Slurm(lab) as slurm:
        yield slurm


@pytest.fixture
def users_slurm(user):
    user.folder.chmod(0o755)
    with Slurm(user) as slurm:
        yield slurm


@pytest.fixture
def postgres():
    with Postgres() as postgres:
        yield postgres


@pytest.fixture(params=["sqlite", "postgres"])
def store(request):
    """The flags of `ranktap serve` for each kind of store."""
    return (
        ["--store", request.getfixturevalue("postgres").uri] if request.param == "postgres" else []
    )
