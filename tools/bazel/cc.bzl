"""The two shapes of a C++ library here.

A folder that uses Protobuf, gRPC or Abseil is one cc_folder. What ranks and the small helpers link is
a cc_unit for each file, so that they take in only what they use.
"""

# Stated here, since another workspace does not read our .bazelrc.
STANDARD = ["-std=c++20"]

def _joined(name, sources):
    """Makes NAME.cc, which includes the sources, and returns that file's name."""
    lines = ['#include "%s/%s"' % (native.package_name(), source) for source in sources]
    native.genrule(name = name, outs = [name + ".cc"], cmd = "echo '%s' >$@" % "\n".join(lines))
    return name + ".cc"

def cc_folder(name, deps = [], apart = [], test_deps = [], test_data = []):
    """A library of this folder's files, and the test `:test` of its *_test.cc.

    Each is compiled as one file, since the compiler spends most of its time on the libraries'
    headers. So the private names of a folder's files must differ.

    Args:
      name: the library's.
      deps: what the library needs.
      apart: patterns of the files to leave out.
      test_deps: what the test needs besides.
      test_data: files that the test reads.
    """
    tests = native.glob(["*_test.cc"], exclude = apart)
    sources = native.glob(["*.cc"], exclude = apart + tests)
    native.cc_library(
        name = name,
        srcs = [_joined("joined_sources", sources)],
        hdrs = native.glob(["*.h"], exclude = apart),
        textual_hdrs = sources,
        deps = deps,
        copts = STANDARD + ["-Wno-subobject-linkage"],  # GCC takes an included file for a header.
        linkstatic = True,
    )
    if tests:
        native.cc_library(name = "test_sources", testonly = True, textual_hdrs = tests)
        native.cc_test(
            name = "test",
            srcs = [_joined("joined_test", tests)],
            data = test_data,
            deps = [name, "test_sources", "@system//:gtest"] + test_deps,
        )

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
