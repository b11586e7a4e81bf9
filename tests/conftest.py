import pytest

from tests.harness.browser import open_browser
from tests.harness.cluster import Cluster
from tests.harness.lab import MPIS, Lab
from tests.harness.slurm import Slurm


@pytest.fixture
def lab(tmp_path_factory):
    # A short name, since Open MPI puts sockets under it.
    with Lab(tmp_path_factory.mktemp("lab")) as lab:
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
