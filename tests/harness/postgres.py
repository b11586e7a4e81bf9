"""A real PostgreSQL server, on a socket in a folder of its own."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

NOBODY = 65534  # It refuses to run as root.


class Postgres:
    def __init__(self):
        found = sorted(Path("/usr/lib/postgresql").glob("*/bin"))
        if not found:
            pytest.skip("needs Debian's postgresql")
        self.programs = found[-1]
        self.folder = Path(tempfile.mkdtemp())
        self.uri = f"postgresql:///postgres?host={self.folder}&user=tester"
        self.options = {}
        if os.geteuid() == 0:
            os.chown(self.folder, NOBODY, NOBODY)
            self.options = {"user": NOBODY, "group": NOBODY, "extra_groups": []}

    def call(self, program, *words):
        return subprocess.run(
            [self.programs / program, *words],
            cwd=self.folder,
            check=True,
            capture_output=True,
            text=True,
            **self.options,
        ).stdout

    def __enter__(self):
        self.call("initdb", "-D", "data", "-U", "tester", "-A", "trust", "--no-sync")
        self.start()
        return self

    def __exit__(self, *_):
        if (self.folder / "data/postmaster.pid").exists():
            self.crash()
        shutil.rmtree(self.folder)

    def start(self):
        self.call("pg_ctl", "start", "-D", "data", "-l", "log", "-o", f"-k {self.folder} -h ''")

    def crash(self):
        self.call("pg_ctl", "stop", "-D", "data", "-m", "immediate")

    def dump(self):
        return self.call("pg_dump", self.uri)
