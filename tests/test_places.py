"""Call sites, peers, communicators and histograms, and the report that shows them."""

import subprocess

import pytest

from tests.harness.lab import TOP, build, mpirun

TWO_NODES = ["sh", "-c", 'RANKTAP_NODE=n$((${OMPI_COMM_WORLD_RANK:-$PMI_RANK} / 2)) exec "$0"']
STEP = {"openmpi": "solver::Step(ompi_communicator_t*, int)", "mpich": "solver::Step(int, int)"}


def line_of(mark):
    lines = (TOP / "tests/programs/places.cc").read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith(mark))


def measure(lab, program, mpi="openmpi"):
    return lab.measure(mpirun(mpi, 4, *TWO_NODES, program))


@pytest.mark.alone
def test_sites_peers_and_communicators(lab, mpi):
    profile = measure(lab, build("places.cc", mpi), mpi)
    second = profile.rows("sites", line=line_of("// second"))
    assert {(site["function"], site["symbol"], site["offset"]) for site in second} == {
        ("MPI_Barrier", "main", second[0]["offset"])
    }
    assert second[2]["lead_seconds"] >= 0.4 > second[0]["lead_seconds"]
    assert {site["symbol"] for site in profile.rows("sites", function="MPI_Sendrecv")} == {
        STEP[mpi]
    }

    assert [
        (row["peer"], row["messages"], row["on_node"]) for row in profile.rows("peers", rank=0)
    ] == [(1, 3, True), (3, 1, False)]
    assert {
        (row["function"], row["peer"], row["bytes"]) for row in profile.rows("site_peers", rank=0)
    } == {("MPI_Sendrecv", 1, 2400), ("MPI_Sendrecv", 3, 800)}

    communicators = {
        (row["name"], row["size"], row["line"]): row
        for row in profile.rows("communicators", rank=0)
    }
    assert {key: row["calls"] for key, row in communicators.items()} == {
        ("MPI_COMM_WORLD", 4, 0): 4,
        ("MPI_Comm_split", 4, line_of("// reversed")): 1,
        ("pairs", 2, 0): 4,
    }
    assert (
        communicators["pairs", 2, 0]["seconds"]
        >= profile.total("seconds", rank=0, function="MPI_Wait")
        > 0
    )

    sizes = profile.row("sizes", rank=0, function="MPI_Sendrecv")
    assert (sizes["from_bytes"], sizes["below_bytes"], sizes["count"]) == (512, 1024, 8)
    barriers = profile.rows("durations", rank=0, function="MPI_Barrier")
    low, high = (
        sum(row[bound] * row["count"] for row in barriers) / 1e9
        for bound in ("from_ns", "below_ns")
    )
    assert sum(row["count"] for row in barriers) == 2
    assert 0.99 * low <= profile.total("seconds", rank=0, function="MPI_Barrier") <= 1.01 * high


@pytest.mark.parametrize(
    ("script", "symbol", "has_line"),
    [
        (
            "objcopy --only-keep-debug $0 app.debug;"
            "objcopy --strip-all --add-gnu-debuglink=app.debug $0 app",
            STEP["openmpi"],
            True,
        ),
        ("objcopy --strip-debug $0 app", STEP["openmpi"], False),
        ("objcopy --strip-all $0 app", "", False),
    ],
)
def test_a_site_shows_as_much_as_its_file_tells(lab, script, symbol, has_line):
    subprocess.run(
        ["sh", "-ec", script, build("places.cc", "openmpi", "-no-pie")], cwd=lab.folder, check=True
    )
    site = measure(lab, "./app").row("sites", rank=3, function="MPI_Sendrecv")
    assert (site["symbol"], site["line"] > 0, site["module"]) == (
        symbol,
        has_line,
        str(lab.folder / "app"),
    )
    assert ("solver::Step" if symbol else f"app+{site['offset']:#x}") in lab.ranktap(
        "report"
    ).stdout


def test_the_report_can_be_narrowed_and_sorted(lab):
    def first_row(title, *flags):
        report = lab.ranktap("report", *flags).stdout
        assert max(map(len, report.splitlines())) <= 100
        return report[report.index(title) :].splitlines()[2].split()

    measure(lab, build("places.cc"))
    assert "75% stayed on a node" in lab.ranktap("report").stdout
    assert first_row("MPI FUNCTIONS", "--sort", "Bytes")[:2] == ["MPI_Sendrecv", "16"]
    assert first_row("MPI FUNCTIONS", "--sort=bytes", "--ranks", "0-1, 3")[:2] == [
        "MPI_Sendrecv",
        "12",
    ]
    assert first_row("OUTSIDE MPI", "--ranks", "2")[:2] == [
        "MPI_Barrier",
        f"places.cc:{line_of('// second')}",
    ]
    assert first_row("PEERS", "--ranks", "3")[:3] == ["3", "2", "3"]
    assert "and 7 more" in lab.ranktap("report", "--top", "1").stdout
    for flag, value, cause in [
        ("--ranks", "x", "not a list"),
        ("--ranks", "9", "has 0-3"),
        ("--top", "0", "not a number"),
        ("--sort", "x", "not time"),
    ]:
        assert cause in lab.ranktap("report", flag, value, status=1).stderr
