# The daemon.

exports_files(
    ["main.c"],
    visibility = ["//:daemon_users"],
)

cc_binary(
    name = "cleaved",
    srcs = ["main.c"],
    visibility = ["//visibility:public"],
    deps = ["//daemon/server"],
)
