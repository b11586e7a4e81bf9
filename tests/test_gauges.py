"""What regions read beside time."""

import pytest

from tests.harness.lab import build

MIB = 1 << 20
NO_COUNTERS = "hardware counters cannot be had"


def regions(lab):
    return {row["path"][-1]: row for row in lab.profile()["regions"] if row["path"]}


def test_cpu_time_and_memory(lab):
    lab.run([build("gauged.c", None, link=True)], "--gauges", "CPU, memory")
    region = regions(lab)
    assert region["spin"]["cpu_seconds"] >= 0.099
    assert region["sleep"]["cpu_seconds"] < 0.05 < region["sleep"]["inclusive_seconds"]
    assert region["never ended"]["cpu_seconds"] >= region["spin"]["cpu_seconds"]
    for name, sign in [("take", 1), ("give", -1)]:
        assert region[name]["resident_change_bytes"] == pytest.approx(sign * 64 * MIB, abs=4 * MIB)
        assert region[name]["virtual_change_bytes"] == sign * 128 * MIB
    assert region["take"]["peak_change_bytes"] == pytest.approx(64 * MIB, abs=8 * MIB)
    assert "-134 MB" in lab.ranktap("report").stdout


def test_without_gauges_there_is_only_the_programs_own_count(lab):
    lab.run([build("gauged.c", None, link=True)])
    spin = regions(lab)["spin"]
    assert (spin["cpu_seconds"], spin["flops"], spin["accessed_bytes"]) == (None, 7, 12)
    assert regions(lab)["never ended"]["open_calls"] == 1
    assert "never ended (open)" in lab.ranktap("report").stdout


def test_the_real_papi_counts_or_is_said_not_to(lab):
    error = lab.run([build("gauged.c", None, link=True), "flops"]).stdout
    is_said = NO_COUNTERS in " ".join(lab.ranktap("report").stdout.split())
    assert error == ("7\n" if is_said else "0\n")
    if not lab.call(["sh", "-c", "ls /sys/bus/event_source/devices | grep ^cpu || true"]).stdout:
        assert is_said
        assert regions(lab)["spin"]["flops"] == 7


def test_counters_take_the_place_of_the_programs_own_count(lab):
    (lab.folder / "libpapi.so").symlink_to(build("counting_papi.c", None, "-shared", "-fPIC"))
    lab.env["LD_LIBRARY_PATH"] = str(lab.folder)
    assert lab.run([build("gauged.c", None, link=True), "flops"]).stdout == "0\n"
    sleep = regions(lab)["sleep"]
    assert (sleep["flops"], sleep["accesses"], sleep["accessed_bytes"]) == (1000, 500, 4000)
    assert regions(lab)["spin"]["flops"] % 1000 == 0


def test_a_mistyped_gauge_is_named(lab):
    program = build("gauged.c", None, link=True)
    assert (
        '"cpu,ram" is not a list of' in lab.run([program], "--gauges", "cpu,ram", status=2).stderr
    )
    result = lab.run([program, "ram"], "--quiet")
    assert (result.stdout, '"ram"' in result.stderr) == ("5\n", True)
