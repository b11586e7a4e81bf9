"""Follows a job over gRPC, and prints a line for each period: follow.py [JOB]

It needs grpcio, protobuf and protoc.
"""

import importlib
import json
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import grpc


def main(job: str) -> None:
    # A project would generate these once.
    protos = Path(shutil.which("ranktap") or "").resolve().parents[1] / "share/ranktap/proto"
    with tempfile.TemporaryDirectory() as folder:
        files = protos.glob("ranktap/v1/*.proto")
        subprocess.run(["protoc", "-I", protos, "--python_out", folder, *files], check=True)
        sys.path.insert(0, folder)
        api = importlib.import_module("ranktap.v1.query_pb2")

    status = json.loads(subprocess.check_output(["ranktap", "status", "--json"]))
    channel = grpc.insecure_channel(status["grpc"], [("grpc.enable_http_proxy", 0)])
    watch = channel.unary_stream(
        "/ranktap.v1.Query/WatchJob",
        api.WatchJobRequest.SerializeToString,
        api.WatchJobResponse.FromString,
    )
    request = api.WatchJobRequest(job=job)
    patience = time.monotonic() + 10
    while True:
        try:
            for news in watch(request, metadata=[("authorization", "Bearer " + status["token"])]):
                if not request.cursor:
                    print(f"following {news.job.name} ({news.job.id})", file=sys.stderr)
                request.cursor = news.cursor
                for step in news.steps:
                    total = {name: spread.total for name, spread in step.figures.items()}
                    share = total.get("mpi_time_ns", 0) / total.get("time_ns", 1)
                    print(
                        f"{step.range.end_ns / 1e9:8.1f} s {share:4.0%} in MPI"
                        f" {total.get('sent_bytes', 0):12} bytes sent",
                        flush=True,
                    )
                if news.steps and (progress := news.job.progress).total:
                    print(f"{progress.done / progress.total:.0%} done", file=sys.stderr)
            print(news.job.verdict)
            return
        except grpc.RpcError as error:
            # The cursor takes it on from where it was, once the collector is back.
            # A job that has just been launched may need a moment to appear.
            is_early = error.code() == grpc.StatusCode.NOT_FOUND and time.monotonic() < patience
            if error.code() != grpc.StatusCode.UNAVAILABLE and not is_early:
                sys.exit(error.details())
            time.sleep(1)


main(sys.argv[1] if len(sys.argv) > 1 else "last")
