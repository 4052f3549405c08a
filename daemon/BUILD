# The daemon.

cc_binary(
    name = "cleaved",
    srcs = ["main.c"],
    visibility = ["//visibility:public"],
    deps = ["//daemon/server"],
)
