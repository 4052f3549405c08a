# The host's libraries, linked statically, and the build's options.

package(default_visibility = ["//visibility:public"])

[
    cc_library(
        name = name,
        linkopts = ["-l:lib%s.a" % archive for archive in archives],
    )
    for name, archives in {
        "bzip2": ["bz2"],
        "check": [
            "check_pic",
            "subunit",
        ],
        "libdeflate": ["deflate"],
        "lzma": ["lzma"],
        "protobuf_c": ["protobuf-c"],
        "zlib": ["z"],
        "zstd": ["zstd"],
    }.items()
]

alias(
    name = "libuv",
    actual = "@libuv",
)

[
    config_setting(
        name = "width_" + width,
        define_values = {"width": width},
    )
    for width in [
        "32",
        "64",
    ]
]
