"""The one shape of a C++ unit here."""

# Stated here, since another workspace does not read our .bazelrc.
STANDARD = ["-std=c++20"]

def cc_unit(name, deps = [], copts = [], test_deps = [], test_data = [], **attributes):
    """A library of NAME.h and NAME.cc, and a test if NAME_test.cc sits beside them.

    Args:
      name: the files' stem, and the library's name.
      deps: what the library needs.
      copts: for the library.
      test_deps: what its test needs besides.
      test_data: files that its test reads.
      **attributes: passed to the cc_library.
    """
    native.cc_library(
        name = name,
        srcs = native.glob([name + ".cc"]),
        hdrs = native.glob([name + ".h"]),
        deps = deps,
        copts = STANDARD + copts,
        linkstatic = True,
        **attributes
    )
    if native.glob([name + "_test.cc"]):
        native.cc_test(
            name = name + "_test",
            size = "small",
            srcs = [name + "_test.cc"],
            data = test_data,
            deps = [name, "@system//:gtest"] + test_deps,
        )

# Code that ranks load exports nothing by default, and needs no C++ runtime.
RANK_COPTS = STANDARD + [
    "-O2",
    "-fvisibility=hidden",
    "-fno-exceptions",
    "-fno-rtti",
    "-fno-plt",
    "-fno-stack-protector",
    "-fno-tree-vectorize",  # It would shuffle pairs of pointers through vector registers.
    "-fomit-frame-pointer",
]

def rank_unit(name, **attributes):
    """A cc_unit that ranks load."""
    cc_unit(name = name, copts = RANK_COPTS, **attributes)
