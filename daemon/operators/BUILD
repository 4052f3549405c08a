# What is computed from a chunk.

load("//deploy/bazel:daemon.bzl", "daemon_package")

daemon_package(
    name = "operators",
    public = [
        "count_cache.h",
        "operators.h",
    ],
    users = [
        "jobs",
    ],
    deps = [
        "//daemon/pass",
        "//daemon/sinks",
    ],
)
