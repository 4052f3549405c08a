# Cleave builds from the host's own compilers and libraries, so a build downloads nothing.
workspace(name = "cleave")

load("//deploy/bazel:find_archive.bzl", "find_archive")
load("//deploy/bazel:find_cuda.bzl", "find_cuda")

find_cuda(name = "cuda")

find_archive(
    name = "libuv",
    names = [
        "libuv_a.a",
        "libuv.a",
    ],
)

# Bazel's built-in packages load these three, and would fetch them if they were not here.
[
    local_repository(
        name = name,
        path = "deploy/bazel/stubs/" + name,
    )
    for name in [
        "bazel_skylib",
        "rules_cc",
        "rules_python",
    ]
]
