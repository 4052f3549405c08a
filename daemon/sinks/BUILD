# Where output goes.

load("//deploy/bazel:daemon.bzl", "daemon_package")

daemon_package(
    name = "sinks",
    public = [
        "gpu_parts.h",
        "sink.h",
    ],
    users = [
        "jobs",
        "operators",
    ],
    deps = [
        "//daemon/devices",
        "//daemon/pass",
        "//proto:table_stream",
    ],
)
