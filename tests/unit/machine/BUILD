# Formats and machines, run by the scalar interpreter against naive references.

load("//deploy/bazel:check.bzl", "check_test")

check_test(
    name = "machine_test",
    size = "large",  # minutes under TSan
    srcs = glob([
        "*.c",
        "*.h",
    ]),
    deps = [
        "//kernels:program",
        "//kernels/machine",
    ],
)
