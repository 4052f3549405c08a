"""Finds the CUDA toolkit, and describes it as the repository @cuda."""

_OLDEST = [12, 4]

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

def _release(version):
    """[12, 4] from what `nvcc --version` prints."""
    return [int(part) for part in version.partition("release ")[2].partition(",")[0].split(".") if part]

def _headers(ctx, root):
    """conda-forge keeps them apart for each processor."""
    target = ctx.path("%s/targets/%s-linux/include" % (root, {"amd64": "x86_64"}.get(ctx.os.arch, "sbsa")))
    return target if target.exists else root + "/include"

def _describe(ctx, root, version, build):
    ctx.file("toolkit.bzl", "CUDA_ROOT = %r\nCUDA_VERSION = %r\n" % (root, version))
    ctx.file("BUILD", build)

def _find_cuda(ctx):
    why = "No CUDA toolkit"
    for root in _candidates(ctx):
        archive = _runtime_archive(ctx, root)
        if not archive:
            continue
        version = ctx.execute([root + "/bin/nvcc", "--version"]).stdout
        if _release(version) < _OLDEST:
            why = "The CUDA toolkit in %s is older than %d.%d" % (root, _OLDEST[0], _OLDEST[1])
            continue
        ctx.symlink(archive, "libcudart_static.a")
        ctx.symlink(_headers(ctx, root), "include")
        _describe(ctx, root, version, _BUILD)
        return
    if ctx.getenv("CLEAVE_CUDA", "none") not in ["", "none"]:
        fail("%s. CLEAVE_CUDA must name one, with bin/nvcc and libcudart_static.a" % why)

    # buildifier: disable=print
    print(why + ": building the CPU engine alone.")
    _describe(ctx, "", "", "")

find_cuda = repository_rule(implementation = _find_cuda, local = True, configure = True)
