# A job's life, from its options to its outcome.

load("//deploy/bazel:daemon.bzl", "daemon_package")

daemon_package(
    name = "jobs",
    implementation_deps = [
        "//daemon/pass",
        "//proto:file_change",
        "//proto:set_width",
    ],
    public = [
        "job.h",
        "options.h",
        "service.h",
        "spec.h",
        "tenant.h",
    ],
    users = [
        "server",
    ],
    deps = [
        "//daemon/devices",
        "//daemon/memory",
        "//daemon/operators",
        "//daemon/sinks",
        "//daemon/sources",
        "//daemon/workers",
    ],
)
