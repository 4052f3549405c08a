# What every test shares.

load("//deploy/bazel:check.bzl", "check_test")

package(default_visibility = ["//tests:__subpackages__"])

cc_library(
    name = "random",
    hdrs = ["random.h"],
)

cc_library(
    name = "guarded",
    srcs = ["guarded.c"],
    hdrs = ["guarded.h"],
)

cc_library(
    name = "support",
    srcs = [
        "temp.c",
        "test.c",
    ],
    hdrs = [
        "temp.h",
        "test.h",
    ],
    deps = [
        ":guarded",
        ":random",
        "//deploy/bazel:check",
    ],
)

cc_library(
    name = "main",
    srcs = ["main.c"],
    deps = [":support"],
)

check_test(
    name = "support_test",
    srcs = ["support_test.c"],
)
