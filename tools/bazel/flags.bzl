"""From a compiler's flags to Bazel's rules, for the repositories over what the system has."""

PUBLIC = 'package(default_visibility = ["//visibility:public"])\n'

def words_of(ctx, *command):
    """What the command prints, or None if it fails."""
    result = ctx.execute(command)
    return [word for word in result.stdout.strip().split(" ") if word] if result.return_code == 0 else None

def library_of(ctx, name, flags):
    """The text of a cc_library. Bazel rejects absolute include paths, hence the links.

    Args:
      ctx: the repository's context.
      name: the library's.
      flags: for the compiler and the linker.

    Returns:
      A line of a BUILD file.
    """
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
