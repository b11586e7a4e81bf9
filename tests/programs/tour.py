"""See tour.cc."""

import importlib

import ranktap


@ranktap.region
def before():
    pass


before()
early_ranks = ranktap.reduce().get("before").ranks
MPI = importlib.import_module("mpi4py.MPI")
rank = MPI.COMM_WORLD.rank

joules = 0
solver = ranktap.Profiler("solver", "cpu", MPI.COMM_SELF)
solver.set_own_gauge(lambda: joules)
ranktap.count_received(7)
with ranktap.epoch("spin-up"):
    for _ in range(rank + 1):
        with ranktap.region("step") as step, solver.region("solve"):
            joules += 1.5
            ranktap.count_work(100, 50)
            ranktap.count_sent(10, 1 - rank)
            step.pause()
            ranktap.region("aside")(lambda: None)()
            ranktap.resume("step")
try:
    with ranktap.region("step"):
        raise KeyError
except KeyError:
    ranktap.value("residual", rank - 0.25)
ranktap.progress(1 + rank, 4)
ranktap.mark("half way")

copy = solver.copy("copy")
copy.merge(solver)
solver.reset()
inside, outside = ranktap.default.take_traffic()
everyone = ranktap.reduce()
doubled = copy.reduce(MPI.COMM_WORLD)
steps = everyone.in_epoch("spin-up").get("step", "calls")
if rank == 1:
    print(
        early_ranks,
        steps.exact_sum,
        steps.max_rank,
        int(everyone.sum("step", figure="flops")),
        int(doubled.get("solve", "gauge").sum),
        copy.reduce().get("solve").ranks,
        solver.read().get("solve").ranks,
        inside.sent_bytes,
        outside.received_bytes,
    )
    print(everyone.report(["calls", "calls.max"], order="name"), end="")
MPI.Finalize()
ranktap.begin("after")
ranktap.end("after")
