# Sources, read as a job reads them.

load("//deploy/bazel:check.bzl", "check_test")

cc_library(
    name = "harness",
    testonly = True,
    srcs = [
        "harness.c",
        "pack.c",
    ],
    hdrs = [
        "harness.h",
        "pack.h",
    ],
    deps = [
        "//daemon/sources",
        "//deploy/bazel:bzip2",
        "//deploy/bazel:libdeflate",
        "//deploy/bazel:lzma",
        "//deploy/bazel:zstd",
        "//tests/support",
        "//tests/unit/inflation:harness",
    ],
)

[check_test(
    name = file.removesuffix(".c"),
    srcs = [file],
    deps = [
        ":harness",
        "//tests/unit/deflate:harness",
    ],
) for file in glob(["*_test.c"])]
