"""The library is built without any mpi.h, so its facts of each ABI are held to the real ones."""

import re
import subprocess

import pytest

from tests.harness.current_mpis import CURRENT
from tests.harness.lab import TOP, build

BACKEND = TOP / "client/mpi/backend"
ABIS = {"openmpi": "open_mpi", "mpich": "mpich"} | {
    name: mpi.abi for name, mpi in CURRENT.items() if not mpi.headers
}

# Two types are alike if they are passed in the same way, and point to the same number of bytes.
PREAMBLE = """
#include <dlfcn.h>
#include <cstddef>
#include <cstdio>
#include <type_traits>
#define OMPI_SKIP_MPICXX
#define MPICH_SKIP_MPICXX
#include <mpi.h>
template <class T> constexpr size_t Shape() {
  if constexpr (std::is_pointer_v<T>) return 100 * Shape<std::remove_pointer_t<T>>() + 99;
  else if constexpr (std::is_integral_v<T>) return sizeof(T);
  else return 0;
}
template <class... A, class... B> constexpr bool Alike(int (*)(A...), int (*)(B...)) {
  return ((Shape<A>() == Shape<B>()) && ...);
}
"""


def comparison(abi, declared):
    """A program that prints what differs. What it can tell while it is compiled, it tells then."""
    header = (BACKEND / f"abi/{abi}.h").read_text() + (BACKEND / "library.h").read_text()
    constants = re.findall(r"(?m)^(?:#define|inline constexpr \w+) (MPI_\w+)", header)
    table = subprocess.check_output(
        ["gcc", "-E", "-P", "-xc", "-DCALL(N,...)=N", "-DLARGE(N,...)=N##_c", "calls.inc"],
        cwd=BACKEND.parent,
        text=True,
    )
    called = re.findall(r"BARE\((\w+)\)", "".join(it.read_text() for it in BACKEND.glob("*.*")))
    functions = sorted(({*table.split(), *called} & declared) - {"Pcontrol"})
    assert (len(constants), len(functions) > 220) == (32, True)

    lines = [PREAMBLE]
    for name in constants:
        lines.append(f"const long real_{name} = (long)({name});\n#undef {name}")
    lines += [
        f'#define RANKTAP_MPI ours\n#define RANKTAP_ABI "client/mpi/backend/abi/{abi}.h"',
        '#include "client/mpi/backend/library.h"',
        "void* ranktap::mpi::MpiDefinition(const char* name) { return dlsym(nullptr, name); }",
        "namespace ranktap::mpi::ours {",
        "static_assert(sizeof(MPI_Status) == sizeof(::MPI_Status));",
        "static_assert(MPI_MAX_OBJECT_NAME <= 128 && MPI_MAX_LIBRARY_VERSION_STRING <= 8192);",
    ]
    for field in ("MPI_SOURCE", "MPI_TAG", "MPI_ERROR"):
        lines.append(
            f"static_assert(offsetof(MPI_Status, {field}) == offsetof(::MPI_Status, {field}));"
        )
    for name in functions:
        ours = f"Large::{name[:-2]}" if name.endswith("_c") else f"Plain::{name}"
        lines.append(f"static_assert(Alike(decltype(&PMPI_{name})(), ({ours}*)nullptr));")
    lines.append("void Compare() {")
    lines += [f'if ((long)({name}) != real_{name}) puts("{name}");' for name in constants]
    lines.append('}}\nint main() { ranktap::mpi::ours::Compare(); puts("compared"); }')
    return "\n".join(lines)


def declared_by(mpi):
    compiler = ["gcc", *CURRENT[mpi].include_flags()] if mpi in CURRENT else [f"mpicc.{mpi}"]
    header = subprocess.check_output(
        [*compiler, "-E", "-x", "c", "-"], input="#include <mpi.h>", text=True
    )
    return set(re.findall(r"\bPMPI_(\w+) *\(", header))


@pytest.mark.parametrize("mpi", ABIS)
def test_types_constants_and_signatures_are_those_of_the_real_header(lab, mpi):
    source = lab.folder / "compare.cc"
    source.write_text(comparison(ABIS[mpi], declared_by(mpi)))
    assert lab.call([build(source, mpi, "-std=c++20", "-w", f"-I{TOP}")]).stdout == "compared\n"


@pytest.mark.parametrize("mpi", ABIS)
def test_every_function_of_the_header_is_wrapped_or_left_out_on_purpose(mpi):
    declared = declared_by(mpi)
    exported = subprocess.check_output(
        ["nm", "-D", "-j", TOP / "build/prefix/lib/libranktap.so"], text=True
    ).split()
    wrapped = {name for name in declared if f"PMPI_{name}" in exported}
    patterns = re.sub("#.*", "", (TOP / "tests/calls_left_out.txt").read_text()).split()
    left_out = {name for name in declared if re.fullmatch(f"({'|'.join(patterns)})(_c)?", name)}
    assert len(wrapped) > 190
    assert declared - wrapped - left_out == set()
    assert wrapped & left_out == set()
