"""Makes the README's picture from the demo's job: /usr/bin/python3 -m tests.screenshot

It needs build/prefix and the tests' packages, which tools/test provides.
"""

import tempfile
from pathlib import Path

from tests.harness.browser import open_browser, settle
from tests.harness.lab import TOP, Lab, mpirun

with tempfile.TemporaryDirectory() as folder, Lab(Path(folder)) as lab:
    (lab.folder / "in.lammps").write_text((TOP / "examples/half-empty-box.lammps").read_text())
    lab.start(
        mpirun("openmpi", 2, "lmp", "-in", "in.lammps"),
        "--name",
        "half-empty-box",
        "--period",
        "1s",
    )
    lab.until(lambda profile: profile.job["seconds"] > 30)
    with open_browser(height=1000) as browser:
        browser.get(lab.json("status")["url"] + "#/jobs/last")
        settle(browser)
        browser.save_screenshot(str(TOP / "docs/dashboard.png"))
