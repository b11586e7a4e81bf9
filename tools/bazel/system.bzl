"""The libraries that the build must find, through pkg-config."""

load(":flags.bzl", "PUBLIC", "library_of", "words_of")

_GLIBC = ["-lc", "-ldl", "-lm", "-lpthread", "-lrt"]

def _pkg_config(ctx, *arguments):
    words = words_of(ctx, "pkg-config", *arguments)
    if words == None:
        fail("`pkg-config %s` failed; tools/setup installs what the build needs." % " ".join(arguments))
    return words

def _flags(ctx, packages, *options):
    # A library that has no .pc file is named by its flag.
    words = packages.split(" ")
    flags = [word for word in words if word.startswith("-l")]
    return flags + _pkg_config(ctx, *(list(options) + [word for word in words if word not in flags]))

def _archives(ctx):
    """Link flags that put the command's libraries inside it, wherever they have an archive."""
    flags = depset([
        flag
        for name in ctx.attr.static
        for flag in _flags(ctx, ctx.attr.packages[name], "--static", "--libs")
        if flag[:2] in ("-l", "-L") and flag not in _GLIBC
    ]).to_list()
    folders = ["-B" + flag[2:] for flag in flags if flag.startswith("-L")]
    names = ["lib%s.a" % flag[2:] for flag in flags if flag.startswith("-l")] + ["libstdc++.a"]
    found = [name for name in names if words_of(ctx, "g++", "-print-file-name=" + name, *folders) != [name]]
    return ["-Wl,--start-group"] + ["-l:" + name for name in found] + ["-Wl,--end-group,--as-needed"]

def _system_libraries(ctx):
    build = PUBLIC
    for name, packages in ctx.attr.packages.items():
        build += library_of(ctx, name, _flags(ctx, packages, "--cflags", "--libs"))

    # Generated code must match the library, which the protoc on PATH may not.
    for package, tool in [("protobuf", "protoc"), ("grpc++", "grpc_cpp_plugin")]:
        prefix = _pkg_config(ctx, "--variable=prefix", package)[0]
        ctx.symlink("%s/bin/%s" % (prefix, tool), tool)
        build += "exports_files([%r])\n" % tool
    ctx.file("BUILD.bazel", build)
    ctx.file("archives.bzl", "ARCHIVES = %r\n" % _archives(ctx))

system_libraries = repository_rule(
    implementation = _system_libraries,
    attrs = {
        "packages": attr.string_dict(doc = "Target name to pkg-config packages."),
        "static": attr.string_list(doc = "The targets that ARCHIVES, in archives.bzl, stands for."),
    },
    environ = ["PKG_CONFIG_PATH"],
    local = True,
)
