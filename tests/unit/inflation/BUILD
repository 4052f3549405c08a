# The GPU's inflater against zlib: its steps on the host, and its kernels.

load("//deploy/bazel:check.bzl", "check_test")

cc_library(
    name = "harness",
    srcs = [
        "compare.c",
        "on_host.c",
    ],
    hdrs = ["compare.h"],
    visibility = ["//tests:__subpackages__"],
    deps = [
        "//daemon/sources",
        "//deploy/bazel:zlib",
        "//kernels/inflate:steps",
    ],
)

check_test(
    name = "inflation_test",
    srcs = ["inflation_test.c"],
    tags = ["one_thread"],
    deps = [
        ":harness",
        "//kernels:engine",
        "//kernels/inflate",
        "//tests/unit/deflate:harness",
    ],
)
