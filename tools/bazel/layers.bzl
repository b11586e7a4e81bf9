"""Which folder may depend on which. Bazel's visibility and tests/test_layout.py both read this."""

# A folder may use only those that come after it.
LAYERS = [
    "cli",
    "cli/commands",
    "cli/launch",
    "cli/flags",
    "cli/top",
    "cli/report",
    "cli/rpc",
    "cli/terminal",
    "server/daemon",
    "server/http",
    "server/rpc",
    "server/export",
    "server/query",
    "server/ingest",
    "server/auth",
    "server/totals",
    "server/diagnose",
    "server/store",
    "web",
    "client",
    "client/agent",
    "client/agent/sources",
    "client/agent/gpu",
    "client/agent/account",
    "client/agent/stacks",
    "client/agent/proc",
    "client/api",
    "client/mpi",
    "client/record",
    "client/segment",
    "client/interpreter",
    "client/arch",
    "core/delivery",
    "core/config",
    "core/wire",
    "core/model",
    "core/os",
    "core/text",
]

# What is linked into libranktap.so.
_IN_RANKS = ["client", "client/api", "client/mpi", "client/record", "client/segment", "client/interpreter", "client/arch"]

def users(ranks = False):
    """The visibility of this package's targets: the folders before it, and the tests.

    Args:
      ranks: for a target in core/, whether ranks may link it. It must then need nothing but libc.

    Returns:
      A list of labels.
    """
    here = native.package_name()
    above = LAYERS[:LAYERS.index(here)]
    if here.startswith("client"):
        above = [folder for folder in above if folder.startswith("cli")]  # cli/ and client/.
    if here.startswith("core/") and not ranks:
        above = [folder for folder in above if folder not in _IN_RANKS]
    return ["//%s:__pkg__" % folder for folder in above] + ["//tests:__subpackages__"]
