# Formats and machines, run by the scalar interpreter against naive references.

load("//deploy/bazel:check.bzl", "check_test")

check_test(
    name = "machine_test",
    size = "large",  # minutes under ASan on a busy host
    srcs = glob([
        "*.c",
        "*.h",
    ]),
    tags = ["one_thread"],
    deps = [
        "//kernels:program",
        "//kernels/machine",
    ],
)
