# One reading of an input: chunks claimed in order, run side by side, and retired in order.

load("//deploy/bazel:daemon.bzl", "daemon_package")

daemon_package(
    name = "pass",
    implementation_deps = [
        "//daemon/workers:lock",
    ],
    public = [
        "operator.h",
        "pass.h",
        "relay.h",
        "task.h",
    ],
    users = [
        "jobs",
        "operators",
        "sinks",
    ],
    deps = [
        "//daemon/devices",
        "//daemon/memory",
        "//daemon/sources",
    ],
)
