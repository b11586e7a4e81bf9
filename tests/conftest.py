import pytest

from tests.harness.browser import open_browser
from tests.harness.lab import MPIS, Lab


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
