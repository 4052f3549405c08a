# libFuzzer targets. They need --config=fuzz, so they are built only by name: see ./run.

cc_library(
    name = "draw",
    srcs = ["draw.c"],
    hdrs = ["draw.h"],
    deps = ["//deploy/bazel:protobuf_c"],
)

cc_library(
    name = "recipe",
    srcs = ["recipe.c"],
    hdrs = ["recipe.h"],
    deps = [
        ":draw",
        "//kernels:engine",
        "//kernels/machine",
    ],
)

cc_library(
    name = "json_reference",
    srcs = ["json_reference.c"],
    hdrs = ["json_reference.h"],
)

FUZZERS = {
    "bgzf": [
        "//daemon/sources",
        "//deploy/bazel:libdeflate",
    ],
    "gzip": [
        "//tests/unit/deflate:harness",
        "//tests/unit/inflation:harness",
    ],
    "machines": [":recipe"],
    "patterns": [":recipe"],
    "records": [
        ":json_reference",
        "//kernels:engine",
        "//kernels/columns",
    ],
    "requests": [
        "//daemon/server",
        "//proto",
    ],
    "summaries": [
        "//client:libcleave",
        "//proto",
    ],
    "values": ["//tests/unit/columns:reference"],
}

[
    cc_binary(
        name = name,
        srcs = [name + ".c"],
        linkopts = ["-fsanitize=fuzzer"],
        tags = ["manual"],
        deps = [":draw"] + deps,
    )
    for name, deps in FUZZERS.items()
]

filegroup(
    name = "fuzzers",
    srcs = FUZZERS.keys(),
    tags = ["manual"],
)
