# The Debian package.

package(default_visibility = ["//tests:__pkg__"])

filegroup(
    name = "units",
    srcs = glob(["systemd/*"]),
)

# Manual, because it needs dpkg-deb, which not every system has.
genrule(
    name = "deb",
    srcs = glob([
        "debian/*",
        "manual/*",
    ]) + [
        "NOTICES",
        "lay_out",
        ":units",
        "//:CHANGELOG.md",
        "//client:cleave",
        "//client:headers",
        "//client:shared",
        "//client:static",
        "//daemon:cleaved",
    ],
    outs = ["cleave.deb"],
    cmd = "deploy/debian/pack $(BINDIR) $@",
    tags = ["manual"],
)
