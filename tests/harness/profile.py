import json


def refuse(constant):
    raise ValueError(f"{constant} is not JSON")


class Profile(dict):
    """A job, as `ranktap export --format json` gives it."""

    @classmethod
    def parse(cls, text):
        return cls(json.loads(text, parse_constant=refuse))

    @property
    def job(self):
        return self["job"]

    def rows(self, table, **where):
        return [
            row for row in self[table] if all(row[field] == value for field, value in where.items())
        ]

    def row(self, table, **where):
        (only,) = self.rows(table, **where)
        return only

    def total(self, field, table="calls", **where):
        return sum(row[field] for row in self.rows(table, **where))

    def findings(self, *kinds):
        return [row for row in self["findings"] if row["kind"] in kinds]

    def calls(self, function, **where):
        return self.total("calls", function=f"MPI_{function}", **where)

    def peers(self):
        return {
            (row["rank"], row["peer"]): (row["messages"], row["bytes"]) for row in self["peers"]
        }

    def tree(self, rank=0):
        return {
            tuple(row["path"]): row["calls"]
            for row in self.rows("regions", rank=rank)
            if row["path"]
        }


def ring_peers(ranks, laps):
    """What Profile.peers() must be for ring.c."""
    return {(rank, (rank + 1) % ranks): (laps, laps * 256) for rank in range(ranks)}
