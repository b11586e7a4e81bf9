"""Batch systems and launchers that cannot run here, by their variables; and Apptainer."""

import shutil
import time

import pytest

from tests.harness.current_mpis import fetched
from tests.harness.lab import TOP, build, mpirun

PBS_ANSWER = f"Job Id: 7.pbs\n  Resource_List.walltime = 02:00:00\n  stime = {time.ctime()}"


@pytest.mark.parametrize(
    ("variables", "question", "answer", "name", "said"),
    [
        (
            {"FLUX_ENCLOSING_ID": "ƒD2e73NP"},
            "flux job timeleft",
            "7200",
            "ƒD2e73NP",
            "job ƒD2e73NP, time limit at ",
        ),
        ({"PBS_JOBID": "7.pbs"}, "qstat -f 7.pbs", PBS_ANSWER, "7", "job 7.pbs, time limit 2h"),
        (
            {"PBS_JOBID": "7[3].pbs"},
            "qstat -f 7[3].pbs",
            "",
            "7[3]",
            "job 7[3].pbs, task 3 of array 7\n",
        ),
        (
            {"LSB_JOBID": "81", "LSB_JOBINDEX": "2"},
            "bjobs -noheader -o time_left 81[2]",
            "2:00 L",
            "81_2",
            "job 81, task 2 of array 81, time limit at ",
        ),
    ],
    ids=["flux", "pbs", "pbs-array", "lsf"],
)
def test_a_batch_job_has_its_id_its_limit_and_a_collector_of_its_own(
    lab, variables, question, answer, name, said
):
    command = lab.folder / question.split()[0]
    command.write_text(f'#!/bin/sh\necho "${{0##*/}} $*" >{lab.folder}/asked\necho "{answer}"\n')
    command.chmod(0o755)
    login = dict(lab.env)
    lab.env.update(variables, PATH=f"{lab.folder}:{lab.env['PATH']}")
    job = lab.start(mpirun("mpich", 2, build("ring.c", "mpich")))
    lab.until(lambda profile: profile.job["seconds"] > 1)
    lab.finish(job)
    assert not (lab.home / "collector.json").exists()
    assert (lab.folder / "asked").read_text() == question + "\n"
    lab.env = login
    assert said in lab.ranktap("report", name).stdout


FLUX = "FLUX_JOB_ID=ƒ2b FLUX_JOB_ID_PATH=/{0}/ƒ2b FLUX_ENCLOSING_ID={0} FLUX_URI=local://$PMI_RANK"
PALS = "PALS_APID=5.0 SLURM_RESTART_COUNT={0}"


@pytest.mark.parametrize("variables", [FLUX, PALS], ids=["flux", "pals"])
def test_the_ranks_of_a_launch_are_one_job_and_a_like_launch_is_another(lab, variables):
    """MPICH's other launcher gives ranks a number, but nothing that tells their job."""
    launcher = fetched("mpich5") / "bin/mpiexec.gforker"
    lab.ranktap("serve")
    for launch in (1, 2):
        rank = f"{variables.format(launch)} exec {build('ending.c', 'mpich5', link=True)} well"
        lab.call([launcher, "-n", 2, "sh", "-c", rank])
    assert [(job["measured_ranks"], job["state"]) for job in lab.json("jobs")] == [
        (2, "finished")
    ] * 2


def test_ranks_in_apptainers_containers_are_measured(user):
    """The image is empty but for the host's system, so it has neither ranktap nor the home."""
    tools = user.folder / "apptainer"
    if user.prefix:
        shutil.copytree(fetched("apptainer"), tools, symlinks=True)
    else:
        tools = fetched("apptainer")
    image = user.folder / "image"
    for name in ("usr", "etc", "tmp", "proc", "sys", "dev", "var/tmp"):
        (image / name).mkdir(parents=True)
    for name in ("bin", "lib", "lib64"):
        (image / name).symlink_to(f"usr/{name}")
    shutil.copy(build(TOP / "tests/programs/ending.c", "mpich"), image / "app")
    user.env.update(APPTAINER_BIND="/usr,/etc/alternatives", PATH=f"{tools}/bin:/usr/bin:/bin")
    inside = ["apptainer", "exec", "--no-mount", "tmp,home,cwd", "--pwd", "/", image]
    if user.call([*inside, "true"], status=None).returncode != 0:
        pytest.skip("this machine lacks the right to make user namespaces")
    user.env["UCX_TLS"] = "self,tcp"
    profile = user.measure(mpirun("mpich", 2, *inside, "/app", "well"))
    assert (profile.job["state"], profile.calls("Barrier")) == ("finished", 102)
