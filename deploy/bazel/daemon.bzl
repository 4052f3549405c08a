"""Declares the daemon's packages, so that Bazel holds their order and their private headers."""

def daemon_package(name, public, users, deps = [], implementation_deps = [], copts = []):
    """A cc_library of all the C files in a folder.

    Args:
      name: the library, named as its folder.
      public: the headers that other packages may include. To include another fails the build.
      users: the daemon's packages that may depend on it. Tests always may.
      deps: what its public headers include.
      implementation_deps: what only its own files include.
      copts: more flags for the compiler.
    """
    native.cc_library(
        name = "private",
        hdrs = native.glob(["**/*.h"], exclude = public, allow_empty = True),
        visibility = ["//visibility:private"],
    )
    native.cc_library(
        name = name,
        srcs = native.glob(["**/*.c"]),
        hdrs = public,
        copts = copts,
        deps = deps,
        implementation_deps = implementation_deps + [":private"],
        visibility = ["//daemon/%s:__pkg__" % user for user in users] + ["//tests:__subpackages__"],
    )
