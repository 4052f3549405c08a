# Every engine against the scalar interpreter.

load("//deploy/bazel:check.bzl", "check_test")

check_test(
    name = "engine_test",
    size = "large",
    srcs = glob([
        "*.c",
        "*.h",
    ]),
    deps = [
        "//kernels:backend",
        "//kernels:engine",
        "//kernels/columns",
        "//kernels/machine",
    ],
)
