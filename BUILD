# Dependencies point one way: client -> proto <- daemon -> kernels. Each folder is visible to the
# group named after it, and to nothing else.

exports_files(["CHANGELOG.md"])

package_group(
    name = "kernel_users",
    packages = [
        "//daemon/...",
        "//kernels/...",
        "//tests/...",
    ],
)

package_group(
    name = "proto_users",
    packages = [
        "//client/...",
        "//daemon",
        "//daemon/server/...",
        "//proto/...",
        "//tests/...",
    ],
)

package_group(
    name = "daemon_users",
    packages = [
        "//daemon/...",
        "//deploy/...",
        "//tests/...",
    ],
)

package_group(
    name = "client_users",
    packages = [
        "//client/...",
        "//deploy/...",
        "//tests/...",
    ],
)
