# The CUDA engine, or in a build with no toolkit the refusal to open one.

load("//deploy/bazel:cuda.bzl", "cuda_library")
load("//deploy/bazel:widths.bzl", "WIDTH_COPTS")

package(default_visibility = ["//:kernel_users"])

cc_library(
    name = "nvidia",
    srcs = ["nvidia.c"],
    hdrs = ["nvidia.h"],
    linkopts = ["-ldl"],
    deps = ["//kernels:program"],
)

cuda_library(
    name = "cuda",
    srcs = glob(
        [
            "*.c",
            "*.cu",
            "*.cuh",
            "*.h",
        ],
        exclude = [
            "absent.c",
            "nvidia.*",
        ],
    ),
    copts = WIDTH_COPTS,
    fallback = ["absent.c"],
    deps = [
        ":nvidia",
        "//kernels:backend",
    ],
)

# Errors and device memory, for kernels outside the engine.
cc_library(
    name = "runtime_headers",
    hdrs = [
        "errors.h",
        "memory.h",
    ],
    deps = [":cuda"],
)
