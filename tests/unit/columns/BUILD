# The value parsers and inference, against the C library and a naive reference.

load("//deploy/bazel:check.bzl", "check_test")
load("//deploy/bazel:cuda.bzl", "cuda_library")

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
    deps = [
        ":reference",
        "//kernels/columns",
        "//kernels/machine",
    ],
)

# Only built, where there is a toolkit. //tests:spills_test reads the compiler's report.
cuda_library(
    name = "device",
    srcs = ["device.cu"],
    visibility = ["//tests:__pkg__"],
    deps = ["//kernels/columns"],
)
