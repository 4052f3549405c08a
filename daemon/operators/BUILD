# What is computed from a chunk.

load("//deploy/bazel:daemon.bzl", "daemon_package")

daemon_package(
    name = "operators",
    copts = ["-O3"],  # for vectors in the loops over a chunk's marks
    implementation_deps = ["//proto:table_stream"],
    public = [
        "count_cache.h",
        "operators.h",
        "table/reader.h",
    ],
    users = [
        "jobs",
    ],
    deps = [
        "//daemon/pass",
        "//daemon/sinks",
        "//kernels/columns",
    ],
)
