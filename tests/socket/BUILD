# The library and the command against the real daemon. It is one program, so that a host with a GPU
# starts CUDA as seldom as it can.

load("//deploy/bazel:check.bzl", "check_test")

cc_library(
    name = "rig",
    testonly = True,
    srcs = glob(
        ["*.c"],
        exclude = [
            "*_test.c",
            "topics.c",
        ],
    ),
    hdrs = glob(["*.h"]),
    data = [
        "//client:cleave",
        "//daemon:cleaved",
    ],
    visibility = ["//tests:__subpackages__"],
    deps = [
        "//client:libcleave",
        "//deploy/bazel:bzip2",
        "//deploy/bazel:lzma",
        "//deploy/bazel:zlib",
        "//deploy/bazel:zstd",
        "//proto",
        "//tests/support",
    ],
)

check_test(
    name = "socket_test",
    size = "large",  # minutes under TSan
    srcs = ["topics.c"] + glob(["*_test.c"]),
    data = [
        "cases.jsonl",
        "//client:shard_csv",
    ],
    deps = [
        ":rig",
        "//proto:table_stream",
    ],
)
