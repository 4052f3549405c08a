# The value parsers and inference, against the C library and a naive reference.

load("//deploy/bazel:check.bzl", "check_test")

cc_library(
    name = "reference",
    srcs = [
        "compare.c",
        "reference.c",
    ],
    hdrs = ["reference.h"],
    visibility = ["//tests/fuzz:__pkg__"],
    deps = ["//kernels/columns"],
)

check_test(
    name = "columns_test",
    srcs = glob(["*_test.c"]) + [
        "harness.c",
        "harness.h",
    ],
    tags = ["one_thread"],
    deps = [
        ":reference",
        "//kernels/columns",
        "//kernels/machine",
    ],
)
