"""Repositories over what the system has installed."""

_PREAMBLE = 'package(default_visibility = ["//visibility:public"])\n'

def _words(ctx, *command):
    result = ctx.execute(command)
    if result.return_code != 0:
        fail("`%s` failed; tools/setup installs what the build needs.\n%s" %
             (" ".join(command), result.stderr))
    return [word for word in result.stdout.strip().split(" ") if word]

def _library(ctx, name, flags):
    """A cc_library for compiler flags. Bazel rejects absolute include paths, hence the links."""
    includes = []
    for folder in [flag[2:] for flag in flags if flag.startswith("-I")]:
        includes.append("%s_%d" % (name, len(includes)))
        ctx.symlink(folder, includes[-1])
    return "cc_library(name = %r, hdrs = glob(%r), includes = %r, linkopts = %r)\n" % (
        name,
        [folder + "/**/*.h" for folder in includes],
        includes,
        depset([flag for flag in flags if flag[:2] in ("-l", "-L")]).to_list(),
    )

def _system_libraries(ctx):
    build = _PREAMBLE
    for name, packages in ctx.attr.packages.items():
        # A library that has no .pc file is named by its flag.
        words = packages.split(" ")
        flags = [word for word in words if word.startswith("-l")]

        # One that is opened at run time asks for --cflags alone.
        wanted = [] if "--cflags" in words else ["--cflags", "--libs"]
        flags += _words(ctx, "pkg-config", *(wanted + [word for word in words if word not in flags]))
        build += _library(ctx, name, flags)

    # Generated code must match the library, which the protoc on PATH may not.
    for package, tool in [("protobuf", "protoc"), ("grpc++", "grpc_cpp_plugin")]:
        prefix = _words(ctx, "pkg-config", "--variable=prefix", package)[0]
        ctx.symlink("%s/bin/%s" % (prefix, tool), tool)
        build += "exports_files([%r])\n" % tool
    ctx.file("BUILD.bazel", build)

system_libraries = repository_rule(
    implementation = _system_libraries,
    attrs = {"packages": attr.string_dict(doc = "Target name to pkg-config packages.")},
    environ = ["PKG_CONFIG_PATH"],
    local = True,
)

def _mpi_libraries(ctx):
    build = _PREAMBLE
    for name, compiler in ctx.attr.compilers.items():
        flags = _words(ctx, compiler, "-show")
        build += _library(ctx, name, [flag for flag in flags if flag.startswith("-I")])
        build += _library(ctx, name + "_linked", flags)
    ctx.file("BUILD.bazel", build)

mpi_libraries = repository_rule(
    doc = "For each MPI, NAME has the headers alone, and NAME_linked is for programs.",
    implementation = _mpi_libraries,
    attrs = {"compilers": attr.string_dict(doc = "Target name to compiler wrapper.")},
    local = True,
)
