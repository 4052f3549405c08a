# Engines, their lanes and memory, and compiled programs.

load("//deploy/bazel:daemon.bzl", "daemon_package")

daemon_package(
    name = "devices",
    implementation_deps = [
        "//daemon/workers",
    ],
    public = [
        "buffer.h",
        "devices.h",
        "gpu.h",
        "gpus.h",
        "inflating.h",
        "programs.h",
    ],
    users = [
        "jobs",
        "operators",
        "pass",
        "sinks",
    ],
    deps = [
        "//daemon/memory",
        "//kernels:engine",
        "//kernels/inflate",
        "//kernels/machine",
    ],
)
