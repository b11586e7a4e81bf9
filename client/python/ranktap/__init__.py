"""Time named regions of a program, and ask about them.

A layer over ranktap.h, which gives the contracts. Misuse raises nothing: what returns an int
returns the C function's code, which is zero for success.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager

from ranktap import _library as _c
from ranktap._library import Spread, Traffic
from ranktap._profiler import Comm, Profiler, Region, Summary, handle_of

__all__ = [
    "Profiler",
    "Region",
    "Spread",
    "Summary",
    "Traffic",
    "begin",
    "count_received",
    "count_sent",
    "count_work",
    "default",
    "end",
    "epoch",
    "epoch_begin",
    "epoch_end",
    "mark",
    "pause",
    "progress",
    "read",
    "reduce",
    "reduce_over",
    "region",
    "resume",
    "value",
]

default = Profiler()
region = default.region
read = default.read
reduce = default.reduce


def begin(name: str) -> int:
    return region(name).begin()


def end(name: str) -> int:
    return region(name).end()


def pause(name: str) -> int:
    return region(name).pause()


def resume(name: str) -> int:
    return region(name).resume()


def epoch_begin(name: str) -> int:
    return int(_c.epoch_begin(_c.text(name)))


def epoch_end(name: str) -> int:
    return int(_c.epoch_end(_c.text(name)))


@contextmanager
def epoch(name: str) -> Iterator[None]:
    epoch_begin(name)
    try:
        yield
    finally:
        epoch_end(name)


def _number(number: float) -> float:
    """What is no number becomes one that the library refuses, or shows as such."""
    try:
        return float(number)
    except (TypeError, ValueError, OverflowError):
        return math.nan


def _whole(number: float) -> int:
    return int(_number(number)) if math.isfinite(_number(number)) else -1


def progress(done: float, total: float = 0) -> int:
    return int(_c.progress(_number(done), _number(total)))


def value(name: str, number: float) -> int:
    return int(_c.value(_c.text(name), _number(number)))


def mark(text: str) -> int:
    return int(_c.mark(_c.text(text)))


def count_work(flops: float, accesses: float = 0, bytes_each: float = 8) -> int:
    return int(_c.count_work(_number(flops), _number(accesses), _number(bytes_each)))


def count_sent(byte_count: int, peer: int = -1) -> int:
    return int(_c.count_sent(_whole(byte_count), _whole(peer)))


def count_received(byte_count: int) -> int:
    return int(_c.count_received(_whole(byte_count)))


def reduce_over(comm: Comm) -> int:
    return int(_c.reduce_over(handle_of(comm)))
