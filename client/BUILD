# libcleave, and the command and the example that are built on it.

package(default_visibility = ["//:client_users"])

exports_files(glob(["include/*.h"]))

filegroup(
    name = "headers",
    srcs = glob(["include/*.h"]),
)

cc_library(
    name = "header",
    hdrs = glob(["include/*.h"]),
    includes = ["include"],
)

cc_library(
    name = "error",
    srcs = ["lib/error.c"],
    hdrs = ["lib/error.h"],
    local_defines = ["_GNU_SOURCE"],
    visibility = ["//visibility:private"],
    deps = [":header"],
)

# What the command uses of the library beyond its public headers.
cc_library(
    name = "connect",
    hdrs = [
        "lib/connect.h",
        "lib/shard/folder.h",
    ],
    visibility = ["//visibility:private"],
    deps = [":header"],
)

# Other workspaces may depend on this, so it takes nothing from .bazelrc.
cc_library(
    name = "libcleave",
    srcs = glob(
        [
            "lib/**/*.c",
            "lib/**/*.h",
        ],
        exclude = [
            "lib/connect.h",
            "lib/error.*",
            "lib/shard/folder.h",
        ],
    ),
    implementation_deps = [
        ":connect",
        ":error",
        "//deploy/bazel:libdeflate",
        "//deploy/bazel:zstd",
        "//proto",
        "//proto:file_change",
        "//proto:host",
        "//proto:set_width",
        "//proto:table_stream",
    ],
    local_defines = ["_GNU_SOURCE"],
    visibility = ["//visibility:public"],
    deps = [":header"],
    alwayslink = True,
)

cc_binary(
    name = "libcleave.so.0",
    additional_linker_inputs = ["lib/exports.lds"],
    linkopts = [
        "-Wl,-soname,libcleave.so.0",
        "-Wl,--version-script=$(location lib/exports.lds)",
        "-Wl,--as-needed",
    ],
    linkshared = True,
    deps = [":libcleave"],
)

alias(
    name = "shared",
    actual = ":libcleave.so.0",
)

filegroup(
    name = "archives",
    srcs = [
        ":error",
        ":libcleave",
        "//proto",
        "//proto:file_change",
        "//proto:host",
        "//proto:messages",
    ],
    visibility = ["//visibility:private"],
)

# One object that holds protobuf-c and the compressors too, and shows the linker only the public names.
genrule(
    name = "static",
    srcs = [":archives"],
    outs = ["libcleave.a"],
    cmd = """
        $(CC) -r -nostdlib -o $(@D)/cleave.o -Wl,--whole-archive \\
            $$(printf '%s\\n' $(SRCS) | grep -E '\\.(a|lo)$$') -Wl,--no-whole-archive \\
            -l:libprotobuf-c.a -l:libdeflate.a -l:libzstd.a
        $(OBJCOPY) --wildcard --keep-global-symbol='cleave_[a-z]*' $(@D)/cleave.o
        $(AR) rcsD $@ $(@D)/cleave.o
    """,
    toolchains = ["@bazel_tools//tools/cpp:current_cc_toolchain"],
)

cc_library(
    name = "command",
    srcs = glob([
        "cli/**/*.c",
        "cli/**/*.h",
    ]),
    deps = [
        ":connect",
        ":error",
        ":libcleave",
        "//proto:quantity",
    ],
    alwayslink = True,
)

cc_binary(
    name = "cleave",
    deps = [":command"],
)

# Linked as a user's program is, so that the tests also cover the static library.
cc_binary(
    name = "shard_csv",
    srcs = [
        "example/shard_csv.c",
        ":static",
    ],
    deps = [":header"],
)
