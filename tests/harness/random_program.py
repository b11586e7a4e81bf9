"""Writes a random MPI program for three ranks. It works out the traffic itself, in world ranks."""

import itertools
import random

TYPES = {"MPI_CHAR": 1, "MPI_SHORT": 2, "MPI_INT": 4, "MPI_DOUBLE": 8, "made": None}
UNTIL_NONE = "for (n = 0; n != MPI_UNDEFINED;)"
SENDS = ("Isend", "Issend", "Send", "Ssend")


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.lines = []
        self.members = [0, 1, 2]
        self.made_size = 0

    def on(self, rank, line):
        self.lines.append(f"if (rank == {rank}) {{ {line}; }}")

    def data(self):
        kind = self.random.choice(list(TYPES))
        count = self.random.choice([0, 1, self.random.randrange(300)])
        return count, kind, count * (TYPES[kind] or self.made_size)

    def new_type(self):
        blocks = self.random.randrange(1, 5)
        self.lines.append(
            f"MPI_Type_free(&made); MPI_Type_vector({blocks}, 2, 3, MPI_INT, &made);"
            " MPI_Type_commit(&made);"
        )
        self.made_size = blocks * 8

    def new_communicator(self):
        self.members = self.random.sample(range(3), self.random.choice([2, 3]))
        keys = ", ".join(
            str(self.members.index(rank) if rank in self.members else -1) for rank in range(3)
        )
        self.lines.append(
            f"{{ const int keys[] = {{{keys}}}; CALL(Comm_free, 0, 0, &comm);"
            " CALL(Comm_split, 0, 0, MPI_COMM_WORLD, keys[rank] < 0, keys[rank], &comm); }"
        )

    def messages(self):
        """Posts all receives, sends, and completes in one of several ways."""
        posted = dict.fromkeys(self.members, 0)
        pairs = [
            self.random.choices(self.members, k=2) for _ in range(self.random.randrange(1, 12))
        ]
        sends = []
        for tag, (sender, receiver) in enumerate(pairs):
            count, kind, size = self.data()
            source = self.random.choice(["MPI_ANY_SOURCE", self.members.index(sender)])
            room = count + self.random.randrange(3)
            self.on(
                receiver,
                f"CALL(Irecv, 0, {size}, in[{tag}], {room}, {kind}, {source}, {tag}, comm,"
                f" &requests[{posted[receiver]}])",
            )
            posted[receiver] += 1
            sends.append(
                (
                    sender,
                    receiver,
                    size,
                    f"out, {count}, {kind}, {self.members.index(receiver)}, {tag}, comm",
                )
            )
        self.lines.append("CALL(Barrier, 0, 0, MPI_COMM_WORLD);")
        for sender, receiver, size, arguments in sends:
            name = self.random.choice(SENDS)
            if name.startswith("I"):
                arguments += f", &requests[{posted[sender]}]"
                posted[sender] += 1
            self.on(
                sender, f"CALL({name}, {size}, 0, {arguments}); EXPECT_MESSAGE({receiver}, {size})"
            )
        for rank, count in posted.items():
            self.on(rank, self.random.choice(list(self.completions(count))))
        self.lines.append("CALL(Barrier, 0, 0, MPI_COMM_WORLD);")

    def completions(self, count):
        for statuses, status in (
            ("statuses", "statuses"),
            ("MPI_STATUSES_IGNORE", "MPI_STATUS_IGNORE"),
        ):
            yield f"CALL(Waitall, 0, 0, {count}, requests, {statuses})"
            yield f"for (n = 0; !n;) CALL(Testall, 0, 0, {count}, requests, &n, {statuses})"
            yield f"for (n = {count}; n-- > 0;) CALL(Wait, 0, 0, &requests[n], {status})"
            yield f"{UNTIL_NONE} CALL(Waitany, 0, 0, {count}, requests, &n, {status})"
            for name in ("Waitsome", "Testsome"):
                yield f"{UNTIL_NONE} CALL({name}, 0, 0, {count}, requests, &n, indexes, {statuses})"

    def collective(self):
        count, kind, size = self.data()
        root, width = self.random.choice(self.members), len(self.members)
        place = self.members.index(root)
        name = self.random.choice(["Bcast", "Gather", "Alltoall"])
        both = f"out, {count}, {kind}, in, {count}, {kind}"
        for rank in self.members:
            is_root = rank == root
            arguments = {
                "Bcast": f"{size * is_root}, {size * (not is_root)}, in, {count}, {kind}, {place}",
                "Gather": f"{size}, {size * width * is_root}, {both}, {place}",
                "Alltoall": f"{size * width}, {size * width}, {both}",
            }
            self.on(rank, f"CALL({name}, {arguments[name]}, comm)")


def random_program(seed, steps=60):
    writer = Writer(seed)
    actions = [writer.new_type, writer.new_communicator, writer.collective, writer.messages]
    for action in itertools.chain(
        [writer.new_type], writer.random.choices(actions, [1, 2, 2, 4], k=steps)
    ):
        action()
    body = "\n".join(writer.lines)
    return f"""
#include "expect.h"
static char out[1 << 16], in[12][1 << 16];
int main(int argc, char** argv) {{
MPI_Request requests[24]; MPI_Status statuses[24]; int n, indexes[24];
MPI_Comm comm; MPI_Datatype made;
MPI_Init(&argc, &argv); StartExpecting(); MPI_Type_dup(MPI_INT, &made);
CALL(Comm_dup, 0, 0, MPI_COMM_WORLD, &comm);
{body}
MPI_Type_free(&made); CALL(Comm_free, 0, 0, &comm);
return FINALIZE();
}}
"""
