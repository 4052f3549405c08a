# Inflates gzip on the GPU. Its steps are written once, so that tests run them on the host too.

load("//deploy/bazel:cuda.bzl", "cuda_library")

package(default_visibility = ["//:kernel_users"])

cc_library(
    name = "header",
    hdrs = ["inflate.h"],
    deps = ["//kernels:program"],
)

cc_library(
    name = "steps",
    srcs = ["chain.c"],
    hdrs = glob(
        ["*.h"],
        exclude = ["inflate.h"],
    ),
    deps = [":header"],
)

cuda_library(
    name = "inflate",
    srcs = ["inflate.cu"],
    fallback = ["absent.c"],
    deps = [
        ":steps",
        "//kernels/cuda:runtime_headers",
    ],
)
