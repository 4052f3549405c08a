# The library and the command against the real daemon. It is one program, so that a host with a GPU
# starts CUDA as seldom as it can.

load("//deploy/bazel:check.bzl", "check_test")

check_test(
    name = "socket_test",
    srcs = glob([
        "*.c",
        "*.h",
    ]),
    data = [
        "cases.jsonl",
        "//client:cleave",
        "//client:shard_csv",
        "//daemon:cleaved",
    ],
    deps = [
        "//client:libcleave",
        "//deploy/bazel:zlib",
        "//deploy/bazel:zstd",
        "//proto",
    ],
)
