"""Finds a static library of the host's that goes by more than one name."""

def _find_archive(ctx):
    names = ctx.attr.names
    found = [
        name
        for name in names
        if ctx.execute(["gcc", "-print-file-name=" + name]).stdout.startswith("/")
    ]
    ctx.file("BUILD", "cc_library(name = %r, linkopts = [%r], visibility = [%r])" % (
        ctx.name,
        "-l:" + (found + names)[0],
        "//visibility:public",
    ))

find_archive = repository_rule(
    implementation = _find_archive,
    attrs = {"names": attr.string_list()},
    local = True,
)
