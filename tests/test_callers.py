"""Who calls MPI, above the layers that merely pass the call on."""

import shutil

import pytest

from tests.harness.browser import texts, visit
from tests.harness.lab import TOP, build, mpirun, until

SOURCE = (TOP / "tests/programs/layers.c").read_text().splitlines()


def line(mark, function):
    (number,) = [n for n, text in enumerate(SOURCE, 1) if text.endswith(f"// {mark}")]
    return f"layers.c:{number} {function}"


def measure(lab, command, seconds):
    job = lab.start(command)
    lab.until(lambda profile: profile.job["seconds"] > seconds and profile["callers"])
    (lab.folder / "stop").touch()
    job.result()
    return lab.profile()


def path(mark, solver):
    return [line(mark, "run"), line(solver, f"solve_{solver}"), line("reduces", "global_or")]


@pytest.mark.alone
def test_time_is_split_by_caller_where_perf_events_are_forbidden(lab, browser):
    lab.prefix = [build("without_perf.c", None)]
    profile = measure(lab, mpirun("openmpi", 2, build("layers.c", "openmpi", "-O2")), 8)
    rows = profile.rows("callers", rank=0, function="MPI_Allreduce")
    seconds = {tuple(row["frames"][1:]): row["seconds"] for row in rows}
    whole = profile.total("seconds", rank=0, function="MPI_Allreduce")
    assert sum(seconds.values()) == pytest.approx(whole, rel=0.01)
    assert seconds[*path("first", "pressure")] / whole == pytest.approx(0.75, abs=0.12)

    table = lab.ranktap("report").stdout.partition("BY CALLER")[2].splitlines()
    assert f"{line('first', 'run')} > solve_pressure" in table[2]
    assert f"{line('second', 'run')} > solve_velocity" in table[3]
    assert " < ".join(path("first", "pressure")[::-1]) in " ".join(" ".join(table).split())

    browser.get(lab.json("status")["url"])
    visit(browser, "#/jobs/last/mpi")
    assert "solve_pressure" in until(lambda: texts(browser, "#callers summary"))[0]
    browser.find_element("css selector", "#callers summary").click()
    assert texts(browser, "#callers details[open] li")[:3] == path("first", "pressure")[::-1]


def test_the_copies_of_a_line_are_one_site(lab):
    profile = measure(lab, mpirun("openmpi", 2, build("layers.c", "openmpi", "-O2")), 0)
    (site,) = profile.rows("sites", rank=0, function="MPI_Barrier")
    assert f"layers.c:{site['line']} {site['symbol']}" == line("meets", "meet")
    assert site["calls"] == profile.calls("Allreduce", rank=0)


def test_a_headers_line_is_one_site_in_all_source_files(lab):
    (lab.folder / "sum.h").write_text(
        "#include <mpi.h>\nstatic int meet(void) { return 1 + MPI_Barrier(MPI_COMM_WORLD); }"
    )
    (lab.folder / "a.c").write_text('#include "sum.h"\nint a(void) { return meet(); }')
    (lab.folder / "b.c").write_text(
        '#include "./sum.h"\nint a(void);\n'
        "int main(void) { MPI_Init(0, 0); a(); meet(); return MPI_Finalize(); }"
    )
    lab.call(["mpicc.openmpi", "-g", "-O2", "a.c", "b.c"])
    site = lab.measure(mpirun("openmpi", 1, "./a.out")).row("sites", function="MPI_Barrier")
    assert (site["calls"], site["line"], site["symbol"]) == (2, 2, "meet")


def test_findings_lead_with_the_caller(lab):
    lab.start(mpirun("openmpi", 2, build("layers.c", "openmpi", "-O2")), "--stall-after", "1s")
    through = f", through {line('reduces', 'global_or')}"
    pressure = f"MPI_Allreduce at {line('first', 'run')} > solve_pressure{through}"
    lab.until(lambda it: any(pressure in row["text"] for row in it.findings("straggler")))
    (lab.folder / "hang").touch()
    velocity = f"MPI_Allreduce at {line('second', 'run')} > solve_velocity{through}"
    lab.until(lambda it: any(velocity in row["text"] for row in it.findings("stall")))


def test_a_stripped_site_goes_by_its_nearest_named_caller(lab):
    (lab.folder / "norm.c").write_text(
        "#include <mpi.h>\nstatic void hidden(void) { MPI_Barrier(MPI_COMM_WORLD); }\n"
        "void norm(void) { hidden(); }"
    )
    lab.call(["mpicc.openmpi", "-s", "-shared", "-fPIC", "norm.c", "-o", "norm.so"])
    script = (
        "import ctypes, time; from mpi4py import MPI; library = ctypes.CDLL('./norm.so')\n"
        "for _ in range(5): time.sleep(MPI.COMM_WORLD.rank / 5); library.norm()"
    )
    lab.run(mpirun("openmpi", 2, "/usr/bin/python3", "-c", script))
    assert "norm > norm.so+0x" in lab.ranktap("report").stdout.partition("CALL SITES")[2]


def test_a_sanitized_stack_is_copied(lab):
    lab.env["ASAN_OPTIONS"] = "detect_leaks=0:detect_stack_use_after_return=1"
    program = lab.own(build("layers.c", "openmpi", "-fsanitize=address"))
    rows = measure(lab, mpirun("openmpi", 2, program), 0).rows("callers", function="MPI_Allreduce")
    assert {row["frames"][-1] for row in rows} == {line("reduces", "global_or")}


def test_a_coroutines_stack_is_not(lab):
    profile = measure(lab, mpirun("openmpi", 2, build("layers.c"), "coroutine"), 0)
    assert profile.rows("callers", function="MPI_Allreduce")[0]["frames"] == ["(cut)"]
    assert "a stack that the program made" in str(lab.ask("GetCallTree", inspection="4"))


def test_a_library_that_is_replaced_before_its_first_call_lends_no_names(lab):
    own, other = (build(name, "openmpi", "-shared", "-fPIC") for name in ("ending.c", "ring.c"))
    shutil.copy(own, lab.folder / "own.so")
    shutil.copy(other, lab.folder / "other.so")
    script = (
        "import ctypes as c, os; module = c.CDLL('./own.so'); os.rename('other.so', 'own.so');"
        "module.main(2, (c.c_char_p * 3)(b'x', b'well', None))"
    )
    profile = lab.measure(["/usr/bin/python3", "-c", script])
    assert profile.calls("Barrier") == 51
    assert not any(row["file"] or row["symbol"] for row in profile["sites"])
