"""The scripts that the README names."""

import subprocess

import pytest

from tests.harness.cluster import Host, require_namespaces
from tests.harness.lab import TOP


@pytest.mark.alone
def test_the_demo_ends_with_a_report_of_its_imbalance(lab):
    report = lab.call([TOP / "tools/demo", 1500]).stdout
    assert lab.json("status")["url"] in report
    assert "pretend to be on two" in report
    assert "Unbalanced: rank 0 on" in report
    assert "came by the tree" in report
    assert max(map(len, report[report.index("half-empty-box (") :].splitlines())) <= 100


def make_package(folder, name, conflicts="", postinst="true"):
    control = folder / name / "DEBIAN"
    control.mkdir(parents=True)
    (control / "control").write_text(
        f"Package: {name}\nVersion: 1\nArchitecture: all\nMaintainer: nobody\n"
        f"Conflicts: {conflicts or 'ranktap-test-nothing'}\nDescription: for a test\n"
    )
    (control / "postinst").write_text(f"#!/bin/sh\n{postinst}\n")
    (control / "postinst").chmod(0o755)
    subprocess.run(["dpkg-deb", "--build", folder / name], check=True, capture_output=True)
    return folder / f"{name}.deb"


SERVICE = r"""
printf '[Service]\nExecStart=/bin/true\n[Install]\nWantedBy=multi-user.target\n' \
  >/lib/systemd/system/noisy.service
cat >/etc/init.d/noisy <<END
#!/bin/sh
### BEGIN INIT INFO
# Provides: noisy
# Default-Start: 2 3 4 5
# Default-Stop: 0 1 6
### END INIT INFO
touch /etc/noisy-started
END
chmod +x /etc/init.d/noisy
deb-systemd-helper enable noisy.service
update-rc.d noisy defaults
invoke-rc.d --force noisy start
"""


def test_set_up_removes_no_package_and_leaves_no_service(lab):
    """On a host whose system folders are copies, and whose apt knows no archive."""
    require_namespaces()
    host = Host(lab, "debian")
    host.hide(lab.folder / "layers", size="200m")
    host.sh(
        "for top in etc usr var; do mkdir layers/$top layers/$top.work; mount -t overlay none /$top"
        " -o lowerdir=/$top,upperdir=layers/$top,workdir=layers/$top.work; done;"
        "rm -f /etc/apt/sources.list /etc/apt/sources.list.d/* /usr/sbin/policy-rc.d"
    )
    lab.prefix = host.enter
    install = TOP / "tools/apt-install"
    traces = [
        "sh",
        "-c",
        "find /etc -name 'noisy*.service' -o -name S??noisy -o -name noisy-started",
    ]

    lab.call([install, make_package(lab.folder, "noisy", postinst=SERVICE)])
    assert lab.call(traces).stdout == ""
    refusal = lab.call([install, make_package(lab.folder, "rival", conflicts="noisy")], status=100)
    assert "remove is disabled" in refusal.stderr
    lab.call(["dpkg", "--purge", "noisy"])

    lab.call(["sh", "-c", "rm -r /etc/rc?.d/*noisy /var/lib/systemd/deb-systemd-helper-enabled"])
    lab.call(["dpkg", "--install", "noisy.deb"])  # What would have happened.
    assert len(lab.call(traces).stdout.split()) == 6


@pytest.mark.parametrize(
    ("reason", "strict", "line"),
    [
        ("needs valgrind", "", "1 passed, 0 failed, 1 skipped"),
        ("needs valgrind", "1", "1 passed, 1 failed"),
        ("this machine lacks root", "1", "1 passed, 0 failed, 1 skipped"),
    ],
)
def test_in_ci_a_skip_fails_unless_the_machine_is_at_fault(lab, reason, strict, line):
    cases = f'<testcase/><testcase><skipped message="{reason}"/></testcase>'
    (lab.folder / "results.xml").write_text(f"<testsuite>{cases}</testsuite>")
    lab.env["SKIPS_FAIL"] = strict
    tally = ["/usr/bin/python3", TOP / "tools/tally.py", "results.xml"]
    assert lab.call(tally, status=int("1 failed" in line)).stdout.splitlines()[-1] == line
