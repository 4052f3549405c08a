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

# With this, python_tables.py checks a table as the rows in C do.
cc_binary(
    name = "libtable_digest.so",
    srcs = [
        "measure.c",
        "measure.h",
        "table_digest.c",
        "table_digest.h",
    ],
    linkshared = True,
    deps = [
        "//client:header",
        "//kernels:program",
    ],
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
        "python_tables.py",
        ":libtable_digest.so",
        "//client:cleave",
        "//client:shared",
        "//daemon:cleaved",
    ],
    linkopts = ["-lm"],
    deps = [
        ":gpu",
        "//client:libcleave",
        "//deploy/bazel:libdeflate",
        "//deploy/bazel:zlib",
        "//deploy/bazel:zstd",
        "//kernels:engine",
        "//kernels/inflate",
        "//kernels/machine",
        "//proto:quantity",
        "//tests/support:random",
    ],
)
