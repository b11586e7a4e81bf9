"""Each format, read as its users would read it."""

import csv
import io
import json
import os
import pty
import re
import signal
import struct
import zlib
from collections import Counter
from itertools import pairwise

import h5py
import pytest

from tests.harness.browser import texts
from tests.harness.lab import GENERATOR, MELT, build, mpirun, until

ENDINGS = (
    ".json",
    ".csv",
    ".html",
    ".h5",
    ".folded",
    ".caliper.json",
    ".perfetto.json",
    ".ranktap",
)


def exported(lab, *flags, job="last"):
    return lab.ranktap("export", job, *flags).stdout


def table(lab, name):
    return list(csv.DictReader(io.StringIO(exported(lab, "--format", "csv", "--table", name))))


def folded(lab, *flags):
    lines = [
        line.rpartition(" ")
        for line in exported(lab, "--format", "folded", *flags).split("\n")[:-1]
    ]
    return {tuple(stack.split(";")): int(value) for stack, _, value in lines}


def caliper(lab):
    """The rows, each with its path, once the file is seen to follow the schema."""
    file = json.loads(exported(lab, "--format", "caliper"))
    assert file["column_metadata"] == [{"is_value": name != "path"} for name in file["columns"]]
    paths = []
    for node in file["nodes"]:
        assert node["column"] == "path"
        paths.append((paths[node["parent"]] if "parent" in node else ()) + (node["label"],))
    rows = [dict(zip(file["columns"], row, strict=True)) for row in file["data"]]
    return [row | {"path": paths[row["path"]]} for row in rows]


def trace(lab):
    """The events, once they are seen to follow the schema."""
    events = json.loads(exported(lab, "--format", "perfetto"))["traceEvents"]
    last = {}
    for event in events:
        assert {"ph", "name", "pid", "tid", "ts", "args"} <= event.keys()
        assert event["ph"] in "MCiX"
        assert ("dur" in event) == (event["ph"] == "X")
        if event["ph"] == "C":
            assert event["ts"] >= last.get(event["name"], (0,))[0]
            last[event["name"]] = (event["ts"], event["args"]["value"] + 0)
    assert all(value == 0 for _, value in last.values())
    return events


def test_the_totals_agree_across_all_formats(lab, browser):
    lab.run(mpirun("openmpi", 2, *MELT))
    profile = lab.whole_profile()
    sent, sends = profile.total("sent_bytes"), profile.calls("Send")
    seconds = profile.total("seconds", "ranks")
    assert sends == 2034

    for name, rows in profile.items():
        if name not in ("version", "job"):
            read = table(lab, name)
            assert len(read) == len(rows)
            assert not rows or list(read[0]) == list(rows[0])
    for name in ("ranks", "regions", "calls", "sites", "series"):
        assert sum(int(row["sent_bytes"]) for row in table(lab, name)) == sent
    assert table(lab, "job")[0]["id"] == profile.job["id"]

    exported(lab, "-o", "job.h5")
    with h5py.File(lab.folder / "job.h5") as file:
        names = list(file["symbols"].asstr())
        lines = (lab.folder / "job.sym").read_text().splitlines()
        assert lines == [f"{number}\t{name}" for number, name in enumerate(names)]
        calls = file["calls"][:]
        assert calls[calls[:, :, 0] == names.index("MPI_Send")][:, 1].sum() == sends
        assert calls[:, :, 3].sum() == file["callsites"][:, :, 4].sum() == sent
        assert file["regions"][:, :, 5].sum() == file["series"][:, 6].sum() == sent
        assert file["pattern"][:, :, 1].sum() == file["callpattern"][:, :, 2].sum()
        assert {
            (rank, peer): (messages, size)
            for rank, rows in enumerate(file["pattern"])
            for peer, size, messages in rows
            if messages
        } == profile.peers()
        assert file["app_time"][:].sum() == pytest.approx(1e3 * seconds, abs=1)
        assert file["mpi_time"][:].sum() == pytest.approx(
            1e6 * profile.total("mpi_seconds", "ranks"), abs=1
        )
        assert json.loads(file.attrs["job"]) == profile.job

    stacks = folded(lab)
    assert sum(stacks.values()) == pytest.approx(1e9 * seconds, abs=100)
    assert stacks["lmp", "MPI_Send"] == pytest.approx(
        1e9 * profile.total("seconds", function="MPI_Send")
    )

    rows = caliper(lab)
    assert sum(row["sum#time.duration"] for row in rows) == pytest.approx(seconds)
    assert sum(row["sum#sent.bytes"] for row in rows) == sent
    assert sum(row["count"] for row in rows if row["path"][-1] == "MPI_Send") == sends

    rates = [
        (each["ts"], each["args"]["value"])
        for each in trace(lab)
        if each["name"].startswith("sent")
    ]
    assert sum(
        rate * (end - begin) / 1e6 for (begin, rate), (end, _) in pairwise(rates)
    ) == pytest.approx(sent)

    exported(lab, "-o", "job.ranktap")
    assert lab.profile("job.ranktap") == profile

    exported(lab, "-o", "job.html")
    assert lab.connection()["token"] not in (lab.folder / "job.html").read_text()
    lab.ranktap("stop")
    browser.get((lab.folder / "job.html").as_uri() + f"#/jobs/{profile.job['id']}/mpi")
    assert any(
        row.startswith("MPI_Send\t2,034")
        for row in until(lambda: texts(browser, "#functions tbody tr"))
    )
    browser.find_element("link text", "Overview").click()
    assert until(lambda: texts(browser, "#verdict")) == [profile.job["verdict"]]
    assert texts(browser, ".trouble") == []
    assert browser.get_log("browser") == []
    assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0


def test_a_running_job_is_exported_with_its_samples_and_findings(lab, browser):
    lab.start(mpirun("openmpi", 2, build("inside.c"), "spin"), "--sample", "--stall-after", "500ms")
    profile = lab.until(lambda profile: profile["stacks"] and profile["samples"])
    assert profile["stacks"][0]["inspection"] in [row["inspection"] for row in profile["findings"]]
    assert folded(lab, "--table", "samples")["inside", "main", "spin"] > 0
    assert "stall" in [event["name"] for event in trace(lab) if event["ph"] == "X"]
    for ending in ENDINGS:
        exported(lab, "-o", "job" + ending)
    report = lab.ranktap("report", "job.ranktap").stdout
    assert "Copied while it ran. Stuck:" in report
    assert "HOTTEST FUNCTIONS" in report
    assert "spin" in lab.ranktap("stacks", "job.ranktap").stdout
    browser.get((lab.folder / "job.html").as_uri())
    until(lambda: "stall" in texts(browser, "#findings .kind"))


def test_an_exported_page_can_count_another_pulse(lab, browser):
    lab.start(mpirun("openmpi", 1, build("inside.c"), "loop"))
    lab.until(lambda profile: profile.job["seconds"] > 1)
    exported(lab, "-o", "job.html")
    browser.get((lab.folder / "job.html").as_uri())
    before = until(lambda: texts(browser, "#pulse .legend strong"))
    browser.find_element("xpath", "//option[starts-with(., 'MPI_Sendrecv')]").click()
    until(lambda: texts(browser, "#pulse .legend strong") not in (before, []))


def test_hostile_names_stay_text_and_stay_distinct(lab, browser):
    profile = lab.measure(
        [build("regions.cc", None, link=True), "names"], "--name", "=</script><b>;\n"
    )
    paths = [tuple(row["path"]) for row in profile["regions"]]
    cells = [row["path"] for row in table(lab, "regions")]
    assert len(set(cells)) == len(paths)
    assert not any(
        cell.startswith(("=", "+", "-", "@")) for cell in [*cells, table(lab, "job")[0]["name"]]
    )
    assert Counter(map(len, folded(lab))) == Counter(len(path) + 1 for path in paths)
    assert {row["path"][1:] for row in caliper(lab)} == set(paths)
    assert trace(lab)
    exported(lab, "-o", "job.h5")
    with h5py.File(lab.folder / "job.h5") as file:
        assert len(set(file["symbols"].asstr())) == len(paths) + 1
    exported(lab, "-o", "job.html")
    browser.get((lab.folder / "job.html").as_uri() + "#/jobs/last/regions")
    assert "<img src=x onerror=alert(1)>" in until(lambda: texts(browser, "#regions .name"))
    assert texts(browser, "img, b") == []


def test_a_job_that_did_nothing_is_valid_in_every_format(lab):
    profile = lab.measure(mpirun("openmpi", 1, "/usr/bin/python3", "-c", "from mpi4py import MPI"))
    assert exported(lab, "--table", "peers") == "rank,peer,messages,bytes,on_node\n"
    assert folded(lab) and caliper(lab) and trace(lab)
    exported(lab, "-o", "job.h5")
    with h5py.File(lab.folder / "job.h5") as file:
        assert file["pattern"].shape == (1, 0, 3)
    exported(lab, "-o", "job.ranktap")
    assert lab.profile("job.ranktap")["calls"] == profile["calls"]


@pytest.mark.parametrize("way", ["well", "segv", "abort", "hang"])
def test_run_writes_its_file_however_the_job_ends(lab, way):
    job = lab.start(mpirun("openmpi", 2, build("ending.c"), way), "-o", "job.ranktap")
    if way == "hang":
        lab.until(lambda profile: len(profile["ranks"]) == 2)
        job.terminate()
    job.result(status=None)
    assert lab.profile("job.ranktap").job["state"] == ("finished" if way == "well" else "aborted")


def test_run_writes_a_file_for_each_job_and_refuses_an_unknown_format_at_once(lab):
    once = " ".join(map(str, mpirun("openmpi", 1, build("ending.c"), "well")))
    lab.run(["sh", "-c", f"{once}; {once}"], "-o", "job.json")
    last, first = (job["id"] for job in lab.json("jobs"))
    assert json.loads((lab.folder / "job.json").read_text())["job"]["id"] == last
    assert json.loads((lab.folder / f"{first}-job.json").read_text())["job"]["id"] == first
    assert ".perfetto.json" in lab.run(["touch", "ran"], "-o", "job.xls", status=1).stderr
    assert not (lab.folder / "ran").exists()


@pytest.mark.parametrize(
    ("flags", "phrase"),
    [
        (["--format", "xml"], '--format: "xml" is not one of'),
        (["--format", "csv", "--table", "none"], '--table: "none" is not one of: ranks'),
        (["--format", "html", "--table", "calls"], "--table: html has no tables"),
        (["--format", "folded", "--table", "samples"], "the job has no samples"),
    ],
)
def test_a_failed_export_spoils_no_file(lab, flags, phrase):
    lab.run([build("regions.cc", None, link=True), "scopes"])
    (lab.folder / "out").mkdir()
    (lab.folder / "out/old").write_text("old")
    assert phrase in lab.ranktap("export", "-o", "out/old", *flags, status=1).stderr
    limited = ["sh", "-c", 'ulimit -f 1; exec "$0" "$@"', lab.program]
    assert "File too large" in lab.call([*limited, "export", "-o", "out/old"], status=1).stderr
    assert {path.name: path.read_text() for path in (lab.folder / "out").iterdir()} == {
        "old": "old"
    }


def large_job(lab):
    lab.ranktap("serve")
    lab.call([GENERATOR, "--home", lab.home, "--nodes=8", "--periods=1", "--simulated_time"])


def test_a_client_that_stalls_holds_up_nobody_and_a_terminal_shows_progress(lab):
    large_job(lab)
    os.mkfifo(lab.folder / "pipe")
    terminal, other_end = pty.openpty()
    stalled = lab.spawn(
        ["sh", "-c", f'exec "$0" export simulated -o pipe 2>{os.ttyname(other_end)}', lab.program]
    )
    with open(lab.folder / "pipe", "rb") as pipe:
        assert pipe.read(1) == b"{"
        lab.run(["sh", "-c", '"$0" scopes; sleep 0.6', build("regions.cc", None, link=True)])
        assert lab.profile().job["state"] == "finished"
        assert len(json.loads(b"{" + pipe.read())["regions"]) == 1024 * 201
    stalled.result()
    assert re.search(rb"exporting, \d+%", os.read(terminal, 9999))
    os.close(terminal)
    os.close(other_end)


def test_an_interrupted_export_leaves_nothing(lab):
    large_job(lab)
    (lab.folder / "out").mkdir()
    collector = lab.connection()["pid"]

    def was_interrupted():
        export = lab.spawn([lab.program, "export", "-o", "out/job.json"])
        while not list((lab.folder / "out").iterdir()):
            assert export.poll() in (None, 0)
        os.kill(collector, signal.SIGSTOP)
        export.terminate()
        export.wait()
        os.kill(collector, signal.SIGCONT)
        # It may have been too quick for us, and then the file is whole.
        whole = lab.folder / "out/job.json"
        if whole.exists():
            json.loads(whole.read_text())
            whole.unlink()
            return False
        return True

    until(was_interrupted)
    assert list((lab.folder / "out").iterdir()) == []


def test_importing_twice_changes_nothing_and_a_later_copy_replaces_an_earlier(lab):
    job = lab.start(mpirun("openmpi", 2, build("ring.c")), "-o", "late.ranktap")
    lab.until(lambda profile: profile["series"])
    exported(lab, "-o", "early.ranktap")
    assert "Already had" in lab.ranktap("import", "early.ranktap").stdout
    laps = lab.finish(job)

    assert (
        "at two moments" in lab.ranktap("compare", "late.ranktap", "early.ranktap", status=2).stderr
    )

    lab.env["RANKTAP_HOME"] += "2"
    assert "Imported ring" in lab.ranktap("import", "early.ranktap").stdout
    assert lab.profile().job["state"] == "copied"
    lab.ranktap("label", "ring", "mine=yes")
    assert "Imported ring" in lab.ranktap("import", "late.ranktap").stdout
    before = lab.profile()
    assert (before.calls("Recv"), before.job["labels"]) == (2 * laps, {"mine": "yes"})
    assert "Already had" in lab.ranktap("import", "late.ranktap", "early.ranktap").stdout
    assert lab.profile() == before
    assert len(lab.json("jobs")) == 1


def test_a_folder_of_journals_is_imported(lab):
    lab.run(mpirun("openmpi", 2, *MELT), "--collector", lab.folder / "nowhere.json")
    until(lambda: not lab.processes("ranktap-agent"))
    lab.env["RANKTAP_HOME"] += "2"
    assert "Imported lmp" in lab.ranktap("import", lab.home).stdout
    before = lab.profile()
    assert before.calls("Send") == 2034
    assert "Already had" in lab.ranktap("import", lab.home / "journals").stdout
    assert lab.profile() == before
    assert "holds no" in lab.ranktap("import", lab.folder, status=1).stderr


def record(payload):
    return struct.pack("<II", len(payload), zlib.crc32(payload)) + payload


def test_a_bad_archive_is_refused_by_name_and_place(lab):
    lab.run([build("regions.cc", None, link=True), "scopes"], "-o", "job.ranktap")
    whole = (lab.folder / "job.ranktap").read_bytes()
    second = 24 + struct.unpack_from("<I", whole, 16)[0]
    zeros = record(struct.pack("<I", 60 << 20) + zlib.compress(bytes(60 << 20)))
    lab.env["RANKTAP_HOME"] += "2"
    for contents, phrase in [
        (b"", ", byte 0: the archive is cut short"),
        (b"x" * 99, ", byte 0: not an archive"),
        (whole[:-1], f", byte {second}: the archive is cut short"),
        (whole[:second], f", byte {second}: the archive is cut short"),
        (whole[:16] + whole[second:], "a record is missing"),
        (whole + b"x", f", byte {len(whole)}: something follows"),
        (whole[:-9] + bytes([whole[-9] ^ 1]) + whole[-8:], f", byte {second}: a damaged record"),
        (whole[:second] + record(b"\x09\0\0\0nonsense") + whole[second:], "one too many"),
        (whole[:12] + struct.pack("<I", 2) + whole[16:], " is an archive of version 2"),
        (whole[:16] + record(struct.pack("<I", 1 << 31) + b"x"), "unpacks to over 64 MiB"),
        (whole[:16] + zeros * 140, "unpacks to over 8 GiB"),
    ]:
        (lab.folder / "bad.ranktap").write_bytes(contents)
        for command in ("import", "report"):
            told = lab.ranktap(command, "bad.ranktap", status=1).stderr
            assert told.startswith("ranktap: bad.ranktap")
            assert phrase in told
    assert "cannot read none.ranktap" in lab.ranktap("report", "none.ranktap", status=1).stderr
    assert lab.json("jobs") == []


def test_a_log_or_a_link_is_written_through_and_not_replaced(lab):
    lab.run([build("regions.cc", None, link=True), "scopes"])
    script = 'echo kept; "$0" export --table job -o /dev/stdout'
    assert lab.call(["sh", "-c", script, lab.program]).stdout.startswith("kept\nid,name,")
    (lab.folder / "link.json").symlink_to("target.json")
    exported(lab, "-o", "link.json")
    assert json.loads((lab.folder / "target.json").read_text())["version"] == 1
    assert "not the name of a file" in lab.run(["true"], "-o", lab.folder, status=1).stderr


def test_the_names_of_an_hdf5_file_replace_only_their_like(lab):
    lab.run([build("regions.cc", None, link=True), "scopes"], "-o", "job.h5")
    assert lab.ranktap("export", "-o", "job.h5").stderr == ""
    (lab.folder / "app.sym").write_text("precious")
    assert "left as it is" in lab.ranktap("export", "-o", "app.h5").stderr
    assert (lab.folder / "app.sym").read_text() == "precious"
