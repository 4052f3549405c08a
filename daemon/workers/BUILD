# Threads, fair turns, and the way back to the loop thread.

load("//deploy/bazel:daemon.bzl", "daemon_package")

daemon_package(
    name = "workers",
    public = [
        "routine.h",
        "turn.h",
        "workers.h",
    ],
    users = [
        "devices",
        "jobs",
        "memory",
        "pass",
    ],
    deps = [
        "//daemon/base",
    ],
)

cc_library(
    name = "lock",
    hdrs = ["lock.h"],
    visibility = [
        "//daemon/memory:__pkg__",
        "//daemon/pass:__pkg__",
        "//tests:__subpackages__",
    ],
)
