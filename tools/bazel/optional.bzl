"""What the build can do without: MPI's compilers, Fortran and PostgreSQL's header.

The repository has:
  found.bzl       GFORTRAN, a path or None; HAS_LIBPQ
  left-out.txt    a line for each thing that is missing, for the user
  NAME_linked     each MPI that is found, for the example and the benchmarks. The library needs none.
  libpq           its headers. The library is opened at run time.
"""

load(":flags.bzl", "PUBLIC", "library_of", "words_of")

# By the macro that its header defines.
_MPIS = {"MPICH_VERSION": "mpich", "OPEN_MPI": "openmpi"}

def _find_mpis(ctx):
    """By name, the first compiler of each kind."""
    ctx.file("probe.c", "#include <mpi.h>\n")
    found = {}
    for word in (ctx.os.environ.get("MPICC") or "mpicc mpicc.openmpi mpicc.mpich").split(" "):
        compiler = word if "/" in word else word and ctx.which(word)
        macros = ctx.execute([compiler, "-E", "-dM", "probe.c"]).stdout if compiler else ""
        for macro, name in _MPIS.items():
            if "#define %s " % macro in macros and name not in found:
                found[name] = compiler
    return found

def _optional_parts(ctx):
    build = PUBLIC + 'exports_files(["left-out.txt"])\n'
    left_out = []

    for name, compiler in _find_mpis(ctx).items():
        build += library_of(ctx, name + "_linked", words_of(ctx, compiler, "-show") or [])

    gfortran = ctx.which("gfortran")
    if not gfortran or words_of(ctx, gfortran, "--version") == None:
        gfortran = None
        left_out.append("the compiled Fortran module: gfortran was not found. Fortran's MPI calls are " +
                        "measured all the same, and the module's source is in share/ranktap/fortran")

    libpq = words_of(ctx, "pkg-config", "--cflags", "libpq")
    build += library_of(ctx, "libpq", libpq or [])
    if libpq == None:
        left_out.append("PostgreSQL: libpq was not found, so the collector keeps to SQLite")
    if words_of(ctx, "pkg-config", "papi") == None:
        left_out.append("nothing for PAPI, though it was not found: the flops gauge opens it at run time")

    ctx.file("BUILD.bazel", build)
    ctx.file("left-out.txt", "".join(["Left out %s.\n" % line for line in left_out]))
    ctx.file("found.bzl", "GFORTRAN = %r\nHAS_LIBPQ = %r\n" %
                          (gfortran and str(gfortran), libpq != None))

_repository = repository_rule(
    implementation = _optional_parts,
    environ = ["MPICC", "PATH", "PKG_CONFIG_LIBDIR", "PKG_CONFIG_PATH"],
    local = True,
)

def ranktap_dependencies(name = "ranktap_optional"):
    """All that another workspace must declare to use @ranktap//client:ranktap."""
    _repository(name = name)
