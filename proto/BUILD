# The wire protocol, and the framing that client and daemon share.

load("//deploy/bazel:protobuf.bzl", "protobuf_c_library")

package(default_visibility = ["//:proto_users"])

protobuf_c_library(
    name = "messages",
    src = "cleave.proto",
)

cc_library(
    name = "proto",
    srcs = glob(["*.c"]),
    hdrs = glob(["*.h"]),
    local_defines = ["_GNU_SOURCE"],
    deps = [":messages"],
)
