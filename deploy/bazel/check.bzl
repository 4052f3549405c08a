"""Declares tests written with Check."""

def check_test(name, srcs, deps = [], size = "medium", **kwargs):
    """A cc_test whose sources define test_suite(); see tests/support/test.h.

    Args:
      name: the test.
      srcs: its sources.
      deps: what it tests. Check and //tests/support are added.
      size: as for any test.
      **kwargs: more attributes of the cc_test. A test opens its `data` by the path from the
        repository's root, which works under Bazel and in the bundle.
    """

    # The bundle finds each package's tests by this name.
    if not native.existing_rule("bundled"):
        native.test_suite(name = "bundled", visibility = ["//tests:__pkg__"])
    native.cc_test(
        name = name,
        srcs = srcs,
        size = size,
        visibility = ["//tests:__pkg__"],
        deps = depset(deps + ["//tests/support", "//tests/support:main"]).to_list(),
        **kwargs
    )
