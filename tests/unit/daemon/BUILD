# The daemon's packages, each by itself.

load("//deploy/bazel:check.bzl", "check_test")

cc_library(
    name = "rig",
    testonly = True,
    srcs = ["rig.c"],
    hdrs = ["rig.h"],
    deps = [
        "//daemon/memory",
        "//daemon/workers:lock",
        "//tests/support",
    ],
)

check_test(
    name = "gpu_test",
    srcs = ["gpu_test.c"],
    linkopts = ["-Wl,--wrap=" + name for name in "clock_gettime engine_open_cuda engine_trim lane_close lane_open lane_unload".split(" ")],
    deps = ["//daemon/devices"],
)

check_test(
    name = "memory_test",
    srcs = ["memory_test.c"],
    deps = [":rig"],
)

check_test(
    name = "pass_test",
    srcs = [
        "pass_test.c",
        "script.c",
        "script.h",
    ],
    linkopts = ["-Wl,--wrap=" + name for name in "engine_open_cuda source_claim source_fill source_finish source_seek".split(" ")],
    deps = [
        ":rig",
        "//daemon/pass",
    ],
)

check_test(
    name = "workers_test",
    srcs = ["workers_test.c"],
    deps = [
        "//daemon/workers",
        "//daemon/workers:lock",
    ],
)
