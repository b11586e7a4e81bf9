"""Jobs of unseen.c, and what is expected of them."""

from tests.harness.lab import TOP, until

SOURCE = (TOP / "tests/programs/unseen.c").read_text().splitlines()


def line(mark):
    """The place whose comment is this word."""
    (number,) = [n for n, text in enumerate(SOURCE, 1) if text.endswith(f"// {mark}")]
    return f"unseen.c:{number} main"


def start_bare(lab, command):
    job = lab.spawn(command)
    until((lab.folder / "started").exists)
    return job


def attach(lab, target, *flags):
    return lab.ranktap("attach", target, "--period", "200ms", "--stall-after", "1s", *flags)


def stall(lab, ranks, job="last"):
    """The stall that blames these ranks, once it has their stacks."""

    def found(profile):
        return [f for f in profile.rows("findings", kind="stall", ranks=ranks) if f["inspection"]]

    return found(lab.until(found, job))[0]


def stop(lab, job):
    (lab.folder / "stop").touch()
    return job.result()


def ended(lab, job="last"):
    return lab.until(lambda profile: profile.job["state"] != "running", job)
