# The tests that are scripts, and the bundle of all tests for a host with a GPU.

load("//deploy/bazel:bundle.bzl", "bundle")

sh_test(
    name = "spills_test",
    size = "small",
    srcs = ["scripts/spills_test.sh"],
    data = [
        "scripts/totals.sh",
        "//kernels/cuda:cuda_ptxas",
        "//kernels/inflate:inflate_ptxas",
    ],
)

sh_test(
    name = "widths_test",
    size = "small",
    srcs = ["scripts/widths_test.sh"],
    args = select({
        "//deploy/bazel:width_32": ["64"],
        "//deploy/bazel:width_64": ["32"],
        "//conditions:default": [],
    }),
    data = [
        "scripts/totals.sh",
        "//client:cleave",
        "//daemon:cleaved",
    ],
)

sh_test(
    name = "bench_test",
    srcs = ["scripts/bench_test.sh"],
    data = [
        "scripts/totals.sh",
        "//tests/bench",
    ],
)

# Manual, because it needs dpkg, systemd and lintian: deploy/setup --package.
sh_test(
    name = "package_test",
    size = "small",
    srcs = ["scripts/package_test.sh"],
    data = [
        "scripts/totals.sh",
        "//deploy:deb",
    ],
    tags = ["manual"],
)

test_suite(name = "bundled")

bundle(
    name = "bundle",
    testonly = True,
    runner = "scripts/bundle_run",
    tests = [":bundled"] + [
        "//tests/%s:bundled" % package
        for package in subpackages(
            include = ["**"],
            exclude = [
                "bench",
                "fuzz",
            ],
        )
    ],
)
