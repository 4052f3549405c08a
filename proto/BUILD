# What client and daemon share: the wire protocol, its framing, how flags write numbers, and what
# both ask of the host.

load("//deploy/bazel:protobuf.bzl", "protobuf_c_library")

package(default_visibility = ["//:proto_users"])

protobuf_c_library(
    name = "messages",
    src = "cleave.proto",
)

cc_library(
    name = "proto",
    srcs = [
        "arena.c",
        "frame_reader.c",
        "frame_writer.c",
    ],
    hdrs = [
        "arena.h",
        "frame.h",
    ],
    local_defines = ["_GNU_SOURCE"],
    deps = [":messages"],
)

cc_library(
    name = "file_change",
    srcs = ["file_change.c"],
    hdrs = ["file_change.h"],
    local_defines = ["_GNU_SOURCE"],
    visibility = [
        "//:proto_users",
        "//daemon/jobs:__pkg__",
        "//daemon/sources:__pkg__",
    ],
)

cc_library(
    name = "host",
    srcs = ["host.c"],
    hdrs = ["host.h"],
    local_defines = ["_GNU_SOURCE"],
)

cc_library(
    name = "quantity",
    srcs = ["quantity.c"],
    hdrs = ["quantity.h"],
)

cc_library(
    name = "set_width",
    hdrs = ["set_width.h"],
    visibility = [
        "//:proto_users",
        "//daemon/jobs:__pkg__",
    ],
)

cc_library(
    name = "table_stream",
    hdrs = ["table_stream.h"],
    visibility = [
        "//:proto_users",
        "//daemon/operators:__pkg__",
        "//daemon/sinks:__pkg__",
    ],
)
