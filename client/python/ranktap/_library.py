"""libranktap.so, with the types of its functions. ranktap.h gives their contracts."""

from __future__ import annotations

import ctypes
import os
from ctypes import POINTER, c_char_p, c_double, c_int, c_uint64, c_void_p
from pathlib import Path
from typing import Any

OWN_COMM = -1
OwnGauge = ctypes.CFUNCTYPE(c_double, c_void_p)


class Record(ctypes.Structure):
    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={getattr(self, name)}" for name, *_ in self._fields_)
        return f"{type(self).__name__}({fields})"


class Traffic(Record):
    """Messages and bytes, each way."""

    _fields_ = tuple(
        (name, c_uint64)
        for name in ("sent_messages", "sent_bytes", "received_messages", "received_bytes")
    )


class Spread(Record):
    """One figure over ranks. `ranks` is how many have the region."""

    _fields_ = (
        *((name, c_double) for name in ("sum", "mean", "min", "max")),
        ("exact_sum", c_uint64),
        *((name, c_int) for name in ("min_rank", "max_rank", "ranks")),
    )


class ReportOptions(Record):
    _fields_ = (
        ("columns", c_char_p),
        ("order", c_char_p),
        ("depth", c_int),
        ("flat", c_int),
        ("threshold", c_double),
        ("top", c_int),
        ("reserved", c_int * 7),
    )


def _open() -> ctypes.PyDLL:
    """The one that the process has already, or else the one installed with this package."""
    try:
        return ctypes.PyDLL("libranktap.so", os.RTLD_NOLOAD)
    except OSError:
        return ctypes.PyDLL(str(Path(__file__).resolve().parents[3] / "libranktap.so"))


_quick = _open()
# Its functions let other Python threads run while they wait.
_waiting = ctypes.CDLL(_quick._name)


def _bind(name: str, result: Any, *arguments: Any, library: ctypes.CDLL = _quick) -> Any:
    function = library["ranktap_" + name]
    function.restype, function.argtypes = result, arguments
    return function


# Without argument types, whose checks would double the cost of a region.
begin_interned: Any = _quick["ranktap_begin_interned"]
end_interned: Any = _quick["ranktap_end_interned"]

intern_in = _bind("intern_in", c_void_p, c_void_p, c_char_p)
pause_in = _bind("pause_in", c_int, c_void_p, c_char_p)
resume_in = _bind("resume_in", c_int, c_void_p, c_char_p)
epoch_begin = _bind("epoch_begin", c_int, c_char_p)
epoch_end = _bind("epoch_end", c_int, c_char_p)
progress = _bind("progress", c_int, c_double, c_double)
value = _bind("value", c_int, c_char_p, c_double)
mark = _bind("mark", c_int, c_char_p)
count_work = _bind("count_work", c_int, c_double, c_double, c_double)
count_sent = _bind("count_sent", c_int, c_uint64, c_int)
count_received = _bind("count_received", c_int, c_uint64)
profiler_create = _bind("profiler_create", c_void_p, c_char_p)
profiler_copy = _bind("profiler_copy", c_void_p, c_void_p, c_char_p)
profiler_free = _bind("profiler_free", c_int, c_void_p)
add_gauges = _bind("add_gauges", c_int, c_void_p, c_char_p)
set_own_gauge = _bind("set_own_gauge", c_int, c_void_p, OwnGauge, c_void_p)
set_comm = _bind("set_comm_fortran", c_int, c_void_p, c_int)
merge = _bind("merge", c_int, c_void_p, c_void_p)
reset = _bind("reset", c_int, c_void_p)
take_traffic = _bind("take_traffic", c_int, c_void_p, POINTER(Traffic), POINTER(Traffic))
read = _bind("read", c_void_p, c_void_p)
reduce = _bind("reduce_fortran", c_void_p, c_void_p, c_int, library=_waiting)
reduce_over = _bind("reduce_over_fortran", c_int, c_int, library=_waiting)
mpi_is_running = _bind("mpi_is_running", c_int)
in_epoch = _bind("in_epoch", c_void_p, c_void_p, c_char_p)
summary_free = _bind("summary_free", c_int, c_void_p)
get = _bind("get", c_int, c_void_p, c_char_p, c_char_p, POINTER(Spread))
sum_of = _bind("sum", c_int, c_void_p, c_char_p, c_char_p, c_char_p, POINTER(c_double))
report = _bind("report", c_char_p, c_void_p, POINTER(ReportOptions))


def text(name: object) -> bytes | None:
    """Any name as C takes it. A null would cut it short, so it is spelled out."""
    if name is None:
        return None
    if not isinstance(name, bytes):
        try:
            name = str(name).encode(errors="surrogateescape")
        except UnicodeEncodeError:
            name = str(name).encode(errors="surrogatepass")
    return name.replace(b"\0", b"\\0")
