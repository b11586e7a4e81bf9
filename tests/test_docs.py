"""The manual's commands run, and its links lead somewhere."""

import re

import pytest

from tests.harness.lab import PREFIX, TOP, build, mpirun, until
from tests.harness.unseen import stop

PAGES = [*TOP.glob("*.md"), *sorted(TOP.glob("docs/*.md"))]

# What a page makes up, and what stands for it here.
STAND_INS = {
    r"(mpirun|srun)( -[nN] \d+)?": "mpirun.openmpi -n 2",
    r"in\.melt": "/usr/share/lammps/examples/melt/in.melt",
    r"4812345|4711": "last",
    r"3fa2c01d9e77": "spare",
    r"5d41402abc4b": "$(ranktap token list | awk '/ada/ { print $1; exit }')",
    r"/project/ranktap": "other",
    r"8080": "0",
    r"--for \d+s": "--for 1s",
    r"--ranks [\d,]*17": "--ranks 1",
    r"@10m\.\.20m": "@0..0.5s",
    r"@5h\.\.": "@0.5s..",
    r"--fail-over 5%": "--fail-over 100000%",
    r"input\.nml": "",
    r"^ranktap attach( +#.*)?$": "PATH=$(dirname $(which ranktap)) ranktap attach",  # No Slurm.
}


def commands_in(page):
    for line in re.findall(r"(?m)^(?:    )?((?:eval ..\()?ranktap .*)", page.read_text()):
        if not re.match(r"ranktap (needs|says|has|is)\b", line):
            yield line


@pytest.mark.parametrize(
    "page", [page for page in PAGES if any(commands_in(page))], ids=lambda page: page.name
)
def test_its_commands_run(lab, page):
    lab.env["PATH"] = f"{PREFIX}/bin:{lab.env['PATH']}"
    lab.env["RANKTAP_PERIOD"] = "100ms"
    ring = build("ring.c")
    (lab.folder / "app").symlink_to(build("../../examples/pi.c", link=True))
    for name in ("spare", "before", "after"):
        lab.run(mpirun("openmpi", 2, "./app"), "--name", name, "-o", f"{name}.ranktap")
    if "scaling" in page.read_text():
        for ranks in (1, 2, 4):
            lab.run(mpirun("openmpi", ranks, "./app"), "--name", f"on-{ranks}")
            lab.ranktap("label", "last", "mesh=fine", "case=melt")
    (lab.folder / "job.ranktap").symlink_to("after.ranktap")

    for line in commands_in(page):
        bare = None
        if re.match(r"ranktap (attach \d|detach)", line):
            bare = lab.spawn(mpirun("openmpi", 2, build("unseen.c"), "thirds"))
            until((lab.folder / "started").exists)
            line = re.sub(r"attach \d+", f"attach {bare.pid}", line)
        if bare and "detach" in line:
            lab.ranktap("attach", bare.pid)
        for pattern, words in STAND_INS.items():
            line = re.sub(pattern, words, line)
        running = None
        if re.match(r"ranktap (stacks|sample|move|compare last@)", line):
            running = lab.start(mpirun("openmpi", 2, ring), "--name", f"ring{len(lab.started)}")
            lab.until(lambda it: it.job["state"] == "running" and it.job["seconds"] > 1.5)
        if "other/" in line:
            lab.ranktap("serve", "--home", "other")
        if line.startswith("ranktap serve"):
            lab.ranktap("stop")
        lab.call(["bash", "-c", line])
        if running:
            lab.finish(running)
        if bare:
            stop(lab, bare)
            for name in ("started", "stop"):
                (lab.folder / name).unlink()


def anchors_of(page):
    titles = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def test_links_lead_somewhere():
    broken = []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", page.read_text()):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors_of(target)):
                broken.append((page.name, path, anchor))
    assert broken == []
