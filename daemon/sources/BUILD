# A job's input, as chunks.

package(default_visibility = ["//:daemon_users"])

PUBLIC = [
    "origins/checksum.h",
    "origins/coverage.h",
    "origins/feed.h",
    "origins/mapping.h",
    "origins/nontemporal_copy.h",
    "source.h",
]

cc_library(
    name = "sources",
    srcs = glob(
        [
            "**/*.c",
            "**/*.h",
        ],
        exclude = PUBLIC,
    ),
    hdrs = PUBLIC,
    deps = [
        "//daemon/base",
        "//daemon/sources/codecs/deflate",
        "//deploy/bazel:bzip2",
        "//deploy/bazel:libdeflate",
        "//deploy/bazel:lzma",
        "//deploy/bazel:zstd",
        "//kernels:program",
        "//kernels/inflate:header",
        "//kernels/machine",
        "//proto:file_change",
    ],
)
