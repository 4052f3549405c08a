# The benchmark.

load("//deploy/bazel:cuda.bzl", "cuda_library")

package(default_visibility = ["//tests:__pkg__"])

cuda_library(
    name = "gpu",
    srcs = ["gpu.cu"],
    hdrs = ["gpu.h"],
    fallback = ["gpu_absent.c"],
    deps = ["//kernels:program"],
)

cc_binary(
    name = "bench",
    srcs = glob(
        [
            "*.c",
            "*.h",
        ],
        exclude = ["gpu*"],
    ),
    data = [
        "python_rows.py",
        "//client:cleave",
        "//daemon:cleaved",
    ],
    deps = [
        ":gpu",
        "//client:libcleave",
        "//deploy/bazel:libdeflate",
        "//deploy/bazel:zlib",
        "//kernels:engine",
        "//kernels/machine",
        "//proto:quantity",
        "//tests/support:random",
    ],
)
