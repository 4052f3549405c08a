# All the bytes that the daemon holds, and the users' quotas.

load("//deploy/bazel:daemon.bzl", "daemon_package")

daemon_package(
    name = "memory",
    implementation_deps = [
        "//daemon/workers:lock",
    ],
    public = [
        "account.h",
        "holder.h",
        "pages.h",
        "ring.h",
        "share.h",
        "shared.h",
    ],
    users = [
        "devices",
        "jobs",
        "operators",
        "pass",
        "sinks",
    ],
    deps = [
        "//daemon/base",
        "//daemon/workers",
        "//kernels:engine",
    ],
)
