# What is asked of the NVIDIA driver before CUDA starts, on a stand-in for it.

load("//deploy/bazel:check.bzl", "check_test")

cc_binary(
    name = "libstand_in.so",
    srcs = ["stand_in.c"],
    linkshared = True,
)

check_test(
    name = "nvidia_test",
    size = "small",
    srcs = ["nvidia_test.c"],
    data = [":libstand_in.so"],
    deps = ["//kernels/cuda:nvidia"],
)
