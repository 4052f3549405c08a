"""Compiles CUDA C++ with the toolkit that find_cuda.bzl found."""

load("@cuda//:toolkit.bzl", "CUDA_ROOT", "CUDA_VERSION")

# ptxas reports each kernel's resources on stderr. That goes to a file; all else is shown.
_COMPILE = """
report=$1; shift
"$@" 2>"$report"; status=$?
grep -Ev '^ptxas info|bytes stack frame' "$report" >&2
exit $status
"""

def if_cuda(present, absent = []):
    """`present` in a build with a CUDA toolkit, else `absent`."""
    return present if CUDA_ROOT else absent

def _architecture_flags(ctx):
    """Machine code for each architecture, and PTX of the last for later cards."""
    names = ctx.var.get("cuda_archs", "80,90").split(",")
    flags = ["-gencode=arch=compute_%s,code=sm_%s" % (name, name) for name in names]
    return flags + ["-gencode=arch=compute_%s,code=compute_%s" % (names[-1], names[-1])]

def _flags(ctx, headers):
    flags = ["-std=c++17", "-O3", "-lineinfo", "--expt-relaxed-constexpr", "-Xptxas=-v", "-I."]
    flags += ["-Xcompiler=-fPIC,-Wall,-Wextra", "-Xfatbin=-compress-all"]
    if ctx.var["COMPILATION_MODE"] == "opt":
        flags.append("-DNDEBUG")
    for flag in ctx.fragments.cpp.copts:
        if flag.startswith("-fsanitize="):
            flags.append("-Xcompiler=" + flag)
        elif flag == "-Werror":
            flags.append("-Werror=all-warnings")
    flags += ["-D" + define for define in headers.defines.to_list()]
    flags += ["-I" + folder for folder in headers.includes.to_list()]
    return flags + _architecture_flags(ctx) + ctx.attr.copts

def _cuda_objects(ctx):
    headers = cc_common.merge_cc_infos(cc_infos = [dep[CcInfo] for dep in ctx.attr.deps])
    headers = headers.compilation_context
    objects, reports = [], []
    for source in ctx.files.srcs:
        stem = "_%s/%s" % (ctx.label.name, source.basename)
        objects.append(ctx.actions.declare_file(stem + ".pic.o"))
        reports.append(ctx.actions.declare_file(stem + ".ptxas"))
        ctx.actions.run_shell(
            command = _COMPILE,
            arguments = [reports[-1].path, CUDA_ROOT + "/bin/nvcc"] + _flags(ctx, headers) +
                        ["-c", source.path, "-o", objects[-1].path],
            inputs = depset([source] + ctx.files.hdrs, transitive = [headers.headers]),
            outputs = [objects[-1], reports[-1]],
            env = {"CUDA_VERSION": CUDA_VERSION},  # a new toolkit compiles anew
            use_default_shell_env = True,
            mnemonic = "CudaCompile",
            progress_message = "Compiling %{input}",
        )
    return [DefaultInfo(files = depset(objects)), OutputGroupInfo(ptxas = depset(reports))]

cuda_objects = rule(
    implementation = _cuda_objects,
    attrs = {
        "copts": attr.string_list(),
        "deps": attr.label_list(providers = [CcInfo]),
        "hdrs": attr.label_list(allow_files = True),
        "srcs": attr.label_list(allow_files = [".cu"]),
    },
    fragments = ["cpp"],
)

def cuda_library(name, srcs, hdrs = [], deps = [], copts = [], fallback = [], **kwargs):
    """A cc_library whose sources may be CUDA. NAME_ptxas has the compiler's resource reports.

    Args:
      name: the library.
      srcs: .cu and .c files, and their private .cuh and .h files.
      hdrs: headers for the library's users.
      deps: C libraries.
      copts: more flags for nvcc.
      fallback: the sources to build instead when there is no toolkit.
      **kwargs: attributes common to all rules.
    """
    cuda = [file for file in srcs if file.endswith(".cu")]
    private = [file for file in srcs if file.endswith((".cuh", ".h"))]
    plain = [file for file in srcs if file.endswith((".c", ".h"))]
    cuda_objects(
        name = name + "_objects",
        srcs = if_cuda(cuda),
        hdrs = hdrs + private,
        copts = copts,
        deps = deps,
        **kwargs
    )
    native.filegroup(
        name = name + "_ptxas",
        srcs = [name + "_objects"],
        output_group = "ptxas",
        **kwargs
    )
    native.cc_library(
        name = name,
        srcs = if_cuda(plain + ([name + "_objects"] if cuda else []), fallback),
        hdrs = hdrs,
        implementation_deps = if_cuda(["@cuda//:runtime"]),
        linkstatic = True,
        deps = deps,
        **kwargs
    )
