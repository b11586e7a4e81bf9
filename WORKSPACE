workspace(name = "ranktap")

# Bazel would download these. The stand-ins keep the build offline.
[local_repository(
    name = name,
    path = "tools/bazel/stubs",
) for name in [
    "remote_coverage_tools",
    "rules_cc",
    "rules_java",
]]

load("//tools/bazel:npm.bzl", "npm_packages")
load("//tools/bazel:optional.bzl", "ranktap_dependencies")
load("//tools/bazel:system.bzl", "system_libraries")

system_libraries(
    name = "system",
    packages = {
        "abseil": "absl_cleanup absl_flat_hash_map absl_flat_hash_set absl_random_random absl_statusor absl_str_format absl_strings absl_synchronization absl_time",
        "abseil_flags": "absl_flags absl_flags_parse",
        "benchmark": "benchmark",
        "dw_static": "--static libdw",
        "elf": "libelf",
        "grpc": "grpc++ protobuf",
        "grpc_reflection": "-lgrpc++_reflection grpc++",
        "gtest": "gmock_main",
        "hdf5": "-lsz -laec hdf5",
        "json": "nlohmann_json",
        "ncurses": "ncursesw",
        "openssl": "openssl",
        "protobuf": "protobuf",
        "sqlite": "sqlite3",
        "zlib": "zlib",
    },
    static = [
        "abseil",
        "elf",
        "grpc",
        "grpc_reflection",
        "hdf5",
        "ncurses",
        "openssl",
        "sqlite",
        "zlib",
    ],
)

ranktap_dependencies()

npm_packages(
    name = "npm",
    lock = "//web:package-lock.json",
    manifest = "//web:package.json",
)
