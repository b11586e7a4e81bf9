"""Holds a profile to what its program wrote through programs/expect.h."""

from collections import defaultdict


def check_expectations(lab, profile):
    calls, peers = defaultdict(lambda: (0, 0, 0)), defaultdict(lambda: (0, 0))
    for path in lab.folder.glob("expected.*"):
        rank = int(path.suffix[1:])
        for kind, name, *figures in map(str.split, path.read_text().splitlines()):
            table, key = (calls, (rank, name)) if kind == "call" else (peers, (rank, int(name)))
            table[key] = tuple(
                total + int(figure) for total, figure in zip(table[key], figures, strict=True)
            )
    assert calls

    measured = {}
    for row in profile["calls"]:
        moved, apart = (
            (row["sent_bytes"], row["received_bytes"]),
            (row["written_bytes"], row["read_bytes"]),
        )
        if row["function"].startswith("MPI_File_"):
            moved, apart = apart, moved
        assert apart == (0, 0)
        if not row["function"].startswith("MPI_Init"):
            measured[row["rank"], row["function"]] = (row["calls"], *moved)
    assert measured == calls
    assert profile.peers() == peers
