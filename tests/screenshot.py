"""Makes the README's picture from the demo's job: /usr/bin/python3 -m tests.screenshot

It needs build/prefix and the tests' packages, which tools/test provides.
"""

import tempfile
import time
from pathlib import Path

from tests.harness.browser import open_browser, settle
from tests.harness.lab import TOP, Lab, mpirun

with (
    tempfile.TemporaryDirectory() as folder,
    Lab(Path(folder)) as lab,
    open_browser(height=1000) as browser,  # Before the job, from which its start would take a core.
):
    (lab.folder / "in.lammps").write_text((TOP / "examples/half-empty-box.lammps").read_text())
    command = mpirun("openmpi", 2, "lmp", "-in", "in.lammps")
    lab.start(command, "--name", "half-empty-box", "--period", "1s")
    time.sleep(30)
    browser.get(lab.json("status")["url"] + "#/jobs/last")
    settle(browser)
    browser.save_screenshot(str(TOP / "docs/dashboard.png"))
