# The inflater, against zlib.

load("//deploy/bazel:check.bzl", "check_test")

cc_library(
    name = "harness",
    srcs = [
        "compare.c",
        "recipes.c",
        "writer.c",
    ],
    hdrs = [
        "compare.h",
        "recipes.h",
        "writer.h",
    ],
    visibility = ["//tests:__subpackages__"],
    deps = [
        "//daemon/base",
        "//daemon/sources/codecs/deflate",
        "//deploy/bazel:zlib",
        "//tests/support:guarded",
        "//tests/support:random",
    ],
)

check_test(
    name = "inflate_test",
    srcs = ["inflate_test.c"],
    tags = ["one_thread"],
    deps = [":harness"],
)
