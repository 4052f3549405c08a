# Parts of the daemon that a host with no GPU cannot reach through the socket.

load("//deploy/bazel:check.bzl", "check_test")

check_test(
    name = "gpu_test",
    srcs = ["gpu_test.c"],
    linkopts = ["-Wl,--wrap=" + name for name in "engine_open_cuda engine_trim lane_close lane_open".split(" ")],
    deps = ["//daemon/devices"],
)
