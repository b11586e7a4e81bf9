"""Scripted GPUs, behind a stand-in for NVIDIA's library."""

import pytest

from tests.harness.current_mpis import FETCHED
from tests.harness.lab import TOP, build

USUAL = {
    "busy": 80,
    "used": 10**10,
    "growth": 0,
    "watts": 300,
    "megahertz": 1900,
    "reasons": 0,
    "xid": 0,
    "fault": 0,
}
MISSING = -1
HANGS, CRASHES, IS_LOST, MISMATCHES = 1, 2, 3, 4
POWER_CAP, HEAT = 0x4, 0x40


def nvidia_headers():
    folder = FETCHED / "cuda/targets/x86_64-linux/include"
    if not folder.is_dir():
        pytest.skip("needs NVIDIA's headers from conda-forge, which tools/test fetches")
    return f"-I{folder}"


def set_gpus(lab, *devices):
    """Each is a dict of what differs from USUAL. It takes effect in a job that runs, too."""
    lines = (" ".join(map(str, (USUAL | device).values())) + "\n" for device in devices)
    (lab.folder / "gpus.new").write_text("".join(lines))
    (lab.folder / "gpus.new").replace(lab.folder / "gpus")
    library = lab.folder / "driver/libnvidia-ml.so.1"
    if not library.exists():
        library.parent.mkdir()
        flags = ("-std=c++20", "-shared", "-fPIC", nvidia_headers(), f"-I{TOP}")
        library.symlink_to(build("stand_in_nvml.cc", None, *flags))
    lab.env.update(STAND_IN_GPUS=str(lab.folder / "gpus"), LD_LIBRARY_PATH=str(library.parent))
