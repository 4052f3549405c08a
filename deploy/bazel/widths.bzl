"""The widths of offset to leave out. kernels/backend.h has both by default."""

# As flags of the few targets that read them, so that the others need no new build.
WIDTH_COPTS = select({
    "//deploy/bazel:width_32": ["-DCLEAVE_WIDTH_64=0"],
    "//deploy/bazel:width_64": ["-DCLEAVE_WIDTH_32=0"],
    "//conditions:default": [],
})
