"""Finds the CUDA toolkit, and describes it as the repository @cuda."""

_BUILD = """
cc_library(
    name = "runtime",
    srcs = ["libcudart_static.a"],
    hdrs = glob(["include/*.h", "include/crt/*"], exclude = ["include/cudnn*", "include/npp*"]),
    includes = ["include"],
    linkopts = ["-ldl", "-lrt"],
    visibility = ["//visibility:public"],
)
"""

def _candidates(ctx):
    named = ctx.getenv("CLEAVE_CUDA")
    if named:
        return [] if named == "none" else [named]
    roots = [ctx.getenv("CUDA_HOME"), ctx.getenv("CUDA_PATH")]
    nvcc = ctx.which("nvcc")
    if nvcc:
        roots.append(str(nvcc.realpath.dirname.dirname))
    return [root for root in roots if root] + ["/usr/local/cuda", "/opt/cuda"]

def _runtime_archive(ctx, root):
    """The nvcc on PATH may be a wrapper, so a toolkit is known by its runtime too."""
    if not ctx.path(root + "/bin/nvcc").exists:
        return None
    for folder in ["lib64", "lib", "lib/x86_64-linux-gnu"]:
        archive = ctx.path("%s/%s/libcudart_static.a" % (root, folder))
        if archive.exists:
            return archive
    return None

def _describe(ctx, root, version, build):
    ctx.file("toolkit.bzl", "CUDA_ROOT = %r\nCUDA_VERSION = %r\n" % (root, version))
    ctx.file("BUILD", build)

def _find_cuda(ctx):
    for root in _candidates(ctx):
        archive = _runtime_archive(ctx, root)
        if archive:
            ctx.symlink(archive, "libcudart_static.a")
            ctx.symlink(root + "/include", "include")
            _describe(ctx, root, ctx.execute([root + "/bin/nvcc", "--version"]).stdout, _BUILD)
            return
    if ctx.getenv("CLEAVE_CUDA", "none") not in ["", "none"]:
        fail("CLEAVE_CUDA names no CUDA toolkit: it needs bin/nvcc and libcudart_static.a")

    # buildifier: disable=print
    print("No CUDA toolkit: building the CPU engine alone.")
    _describe(ctx, "", "", "")

find_cuda = repository_rule(implementation = _find_cuda, local = True, configure = True)
