"""GPUs: their figures, waiting for them, their findings, and NVTX and ROCTx ranges."""

import re

import pytest

from tests.harness import gpus
from tests.harness.browser import flaws, table, texts, visit
from tests.harness.gpus import MISSING, nvidia_headers, set_gpus
from tests.harness.lab import TOP, build, mpirun, until
from tests.harness.unseen import ended, start_bare, stop
from tests.test_api import fetch

SOURCE = (TOP / "tests/programs/on_gpu.c").read_text().splitlines()
(LINE,) = [n for n, text in enumerate(SOURCE, 1) if text.endswith("// synchronise")]


def on_gpu(way, *devices, last_takes=()):
    return mpirun("openmpi", len(devices), build("on_gpu.c"), way, *devices, *last_takes)


def watched(seconds):
    return lambda profile: any(row["seconds"] > seconds for row in profile["gpus"])


def measure(lab, command, condition=None):
    """The profile, and the share of its time for which the last rank says that it waited."""
    job = lab.start(command)
    lab.until(condition or watched(2.5))
    waited = float(stop(lab, job).stdout)
    return lab.profile(), waited


def test_a_machine_with_no_gpu_starts_and_shows_nothing(lab):
    lab.env["STAND_IN_GPUS"] = str(lab.folder / "gpus")
    job = lab.start(on_gpu("none", 0))
    lab.until(lambda profile: profile.job["seconds"] > 0.5)
    assert lab.processes("ranktap-gpu") == []
    stop(lab, job)
    assert lab.profile()["gpus"] == []
    assert "gpu" not in (lab.ranktap("report").stdout + fetch(lab, "metrics")).lower().replace(
        "on_gpu", ""
    )


def test_figures_are_shown_everywhere_and_what_is_not_offered_is_missing(lab, browser):
    lacking = dict.fromkeys(("watts", "megahertz", "reasons", "xid"), MISSING)
    set_gpus(lab, {"reasons": gpus.POWER_CAP}, {"busy": 60, **lacking})
    profile, _ = measure(lab, on_gpu("sleep", 1, 0))
    first, second = profile["gpus"]
    assert (first["gpu"], first["ranks"], second["ranks"]) == (0, [1], [0])
    assert (first["busy_share"], second["busy_share"]) == pytest.approx((0.8, 0.6))
    assert (first["peak_memory_bytes"], first["errors"]) == (10**10, 0)
    assert first["joules"] == pytest.approx(300 * first["seconds"], rel=0.1)
    assert [second[key] for key in ("joules", "megahertz", "slowed_share", "errors")] == [None] * 4
    assert profile.findings("idle_gpu") + profile.findings("slow_gpu") == []
    assert profile.job["context"]["gpus"] == "2 \u00d7 Stand-in 100"
    until(lambda: not lab.processes("ranktap-gpu"))

    for command in ("report", "top"):
        assert re.search(r"GPUS.*\b1 +0 +60% +10.0 GB +\? +\?", lab.ranktap(command).stdout, re.S)
    metrics = fetch(lab, "metrics")
    assert lab.call(["promtool", "check", "metrics"], stdin=metrics).stderr == ""
    assert len(re.findall(r"gpu_busy_ratio\{.*gpu=", metrics)) == 2
    assert len(re.findall(r"gpu_joules_total\{", metrics)) == 1

    browser.get(lab.json("status")["url"])
    visit(browser, "#/jobs/last")
    assert [row["Power"] for row in until(lambda: table(browser, "#gpus"))][1] == "not known"
    assert "GPU busy" in texts(browser, "#gpu-use")[0]
    assert flaws(browser) == []
    visit(browser, "#/jobs/last/ranks?vital=gpu_busy_time_ns")
    until(lambda: "GPU busy, by rank" in texts(browser, "#heat h2"))
    visit(browser, "#/jobs/last/ranks/0")
    (row,) = until(lambda: table(browser, "#gpus"))
    assert row["Device"].startswith("GPU 1 of")


@pytest.mark.alone
@pytest.mark.parametrize("way", ["spin", "sleep"])
def test_waiting_for_a_gpu_is_not_computing(lab, way):
    set_gpus(lab, {})
    profile, waited = measure(lab, on_gpu(way, 0), watched(4))
    share = profile.row("account", rank=0)["gpu_wait_seconds"] / profile.job["seconds"]
    assert share == pytest.approx(waited, abs=0.15)
    assert "Its GPU is busy for 80% of the time" in profile.job["verdict"]


def test_a_hang_on_a_gpu_is_said_to_be_there(lab):
    set_gpus(lab, {}, {"busy": 100})
    lab.start(on_gpu("hang", 0, 1), "--stall-after", "1s")
    words = rf"Rank 1 .* waiting for a GPU in cudaDeviceSynchronize.* at on_gpu.c:{LINE} main"
    lab.until(lambda it: any(re.search(words, each["text"]) for each in it.findings("stall")))


@pytest.mark.parametrize(
    ("devices", "way", "used", "ranks", "words"),
    [
        (
            [{}, {"busy": 0}],
            "sleep",
            (0, 0),
            [0, 1],
            r"crowd on GPU 0 of \S+, while GPU 1 of \S+ is free",
        ),
        ([{}, {"busy": 0}, {"busy": 0}], "sleep", (0,), [], r"GPUs 1.2 of \S+ are used by no rank"),
        ([{"busy": 4}], "none", (0,), [0], r"busy for only 4% of the time: .* goes to .*computing"),
    ],
)
def test_idle_gpus_are_found(lab, devices, way, used, ranks, words):
    set_gpus(lab, *devices)
    profile, _ = measure(lab, on_gpu(way, *used))
    (finding,) = profile.findings("idle_gpu")
    assert re.search(words, finding["text"])
    assert finding["ranks"] == ranks


def test_gpus_that_are_not_the_jobs_are_left_out(lab):
    set_gpus(lab, {"busy": 0}, {}, {"busy": 0}, {"busy": 0})
    (lab.folder / "gpus.3").write_text("1\n")
    lab.env["CUDA_VISIBLE_DEVICES"] = "GPU-1abc,3"
    profile, _ = measure(lab, on_gpu("sleep", 1))
    assert ([row["gpu"] for row in profile["gpus"]], profile.findings("idle_gpu")) == ([1], [])


@pytest.mark.alone
def test_a_hot_gpu_makes_its_rank_late(lab):
    set_gpus(lab, {"busy": 30}, {"reasons": gpus.HEAT, "megahertz": 600})
    profile, _ = measure(lab, on_gpu("sleep", 0, 1, last_takes=[60]), watched(4))
    (finding,) = profile.findings("slow_gpu")
    assert re.match(r"GPU 1 of \S+ is slowed by heat, which makes rank 1 .*late", finding["text"])
    assert finding["ranks"] == [1]


@pytest.mark.parametrize(
    ("change", "words"), [({"xid": 48}, "Xid 48"), ({"fault": gpus.IS_LOST}, "fallen off the bus")]
)
def test_a_gpus_errors_are_a_finding(lab, change, words):
    set_gpus(lab, {})
    job = lab.start(on_gpu("sleep", 0))
    lab.until(watched(0.5))
    set_gpus(lab, change)
    lab.until(lambda profile: profile["gpus"][0]["errors"] == 1)
    stop(lab, job)
    profile = lab.profile()
    assert words in profile.findings("slow_gpu")[0]["text"]
    assert words in profile.job["verdict"]


def test_gpu_memory_that_grows_is_a_finding(lab):
    set_gpus(lab, {"growth": 10**9})
    lab.start(on_gpu("sleep", 0))
    (finding,) = lab.until(lambda profile: profile.findings("memory")).findings("memory")
    assert re.search(r"memory of GPU 0 on \S+ grows by", finding["text"])


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (gpus.HANGS, "gave no answer"),
        (gpus.CRASHES, "died of SIGABRT"),
        (gpus.MISMATCHES, "nvidia-smi"),
    ],
)
def test_a_failing_driver_costs_only_these_figures(lab, fault, words):
    set_gpus(lab, {"fault": fault})
    profile, _ = measure(lab, on_gpu("sleep", 0), lambda it: words in str(it["ranks"]))
    assert (profile.job["state"], profile["gpus"]) == ("finished", [])
    assert profile.calls("Allreduce") > 0
    until(lambda: not lab.processes("ranktap-gpu"))


def test_attach_sees_gpus_too(lab):
    set_gpus(lab, {})
    job = start_bare(lab, on_gpu("sleep", 0))
    del lab.env["LD_LIBRARY_PATH"], lab.env["STAND_IN_GPUS"]
    lab.ranktap("attach", job.pid, "--period", "200ms")
    lab.until(watched(2))
    stop(lab, job)
    profile = ended(lab)
    assert profile.row("gpus", gpu=0)["ranks"] == [0]
    assert profile.row("account", rank=0)["gpu_wait_seconds"] > 0.4 * profile.job["seconds"]


def test_nvtx_and_roctx_ranges_are_regions_and_the_program_sees_no_change(lab):
    command = mpirun("openmpi", 1, build("gpu_ranges.c", "openmpi", nvidia_headers()))
    assert lab.run(command).stdout == lab.call(command).stdout
    profile = lab.profile()
    calls = {tuple(row["path"]): row["calls"] for row in profile["regions"] if row["path"]}
    path = ("step", "kernel", "h\u00e4lo")
    assert calls == {path[:1]: 3, path[:2]: 3, path: 3, ("amd",): 1}
    assert [row["text"] for row in profile["events"]] == ["nvtx mark", "roctx mark"]
    assert profile["ranks"][0]["notices"] == []


def test_another_tool_keeps_them(lab):
    lab.env.update(NVTX_INJECTION64_PATH="libother.so", ROCP_TOOL_LIBRARIES="libother.so")
    profile = lab.measure(mpirun("openmpi", 1, build("gpu_ranges.c", "openmpi", nvidia_headers())))
    assert ([row["path"] for row in profile["regions"]], profile["events"]) == ([[]], [])
