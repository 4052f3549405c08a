"""Generates C from a .proto file with the host's protoc-c."""

def protobuf_c_library(name, src, **kwargs):
    """A cc_library of STEM.pb-c.c, whose header is included as "PACKAGE/STEM.pb-c.h".

    Args:
      name: the library.
      src: STEM.proto, which imports nothing.
      **kwargs: more attributes of the cc_library.
    """
    stem = src.removesuffix(".proto") + ".pb-c"
    root = native.package_relative_label(name).workspace_root  # not empty in another workspace
    native.genrule(
        name = name + "_generate",
        srcs = [src],
        outs = [stem + ".c", stem + ".h"],
        cmd = "protoc-c --proto_path=./%s --c_out=$(GENDIR)/%s ./$<" % (root, root),
    )
    native.cc_library(
        name = name,
        srcs = [stem + ".c"],
        hdrs = [stem + ".h"],
        deps = ["//deploy/bazel:protobuf_c"],
        **kwargs
    )
