# The daemon as a service that many share: when calls fail, clients misbehave and inputs never end.

load("//deploy/bazel:check.bzl", "check_test")
load("//deploy/bazel:cuda.bzl", "if_cuda")

# The functions that the files in inject/ wrap.
LIBC_CALLS = """
    accept4 aligned_alloc bind calloc close connect fcntl fstat fsync ftruncate getsockopt iconv_open listen
    madvise main malloc memfd_create mkostemp mmap munmap open_memstream poll pread pthread_create read
    realloc reallocarray recvmsg rename sendmsg socket write
"""

LANE_CALLS = """
    engine_open_cuda gpu_park_lane inflation_allocate lane_close lane_count lane_emit lane_load lane_open
    lane_summarize
"""

CUDA_CALLS = """
    cudaFreeAsync cudaFreeHost cudaFuncSetAttribute cudaGetLastError
    cudaHostAlloc cudaHostRegister cudaHostUnregister cudaMallocAsync cudaMemcpyAsync cudaMemsetAsync
    cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags cudaSetDevice cudaStreamCreateWithFlags
    cudaStreamDestroy cudaStreamSynchronize nvidia_find
"""

cc_library(
    name = "plan",
    testonly = True,
    hdrs = ["inject/plan.h"],
)

cc_library(
    name = "inject",
    testonly = True,
    srcs = [
        "inject/libc.c",
        "inject/plan.c",
    ],
    linkopts = ["-Wl,--wrap=" + name for name in LIBC_CALLS.replace("\n", " ").split(" ") if name],
    deps = [
        ":plan",
        "//proto",
    ],
    alwayslink = True,
)

# The two programs again, linked so that a test can fail their calls.
cc_binary(
    name = "faulty_cleaved",
    testonly = True,
    srcs = [
        "inject/engine.c",
        "inject/libuv.c",
        "inject/stand_in.c",
        "//daemon:main.c",
    ] + if_cuda(["inject/cuda.c"]),
    linkopts = ["-Wl,--wrap=" + name for name in LANE_CALLS.replace("\n", " ").split(" ") if name] + if_cuda(["-Wl,--wrap=" + name for name in CUDA_CALLS.replace("\n", " ").split(" ") if name]),
    deps = [
        ":inject",
        ":plan",
        "//daemon/devices",
        "//daemon/server",
        "//deploy/bazel:libuv",
        "//kernels:engine",
    ],
)

cc_binary(
    name = "faulty_cleave",
    testonly = True,
    deps = [
        ":inject",
        "//client:command",
    ],
)

cc_library(
    name = "rig",
    testonly = True,
    srcs = [
        "trial.c",
        "watch.c",
        "workload.c",
        "workload_make.c",
    ],
    hdrs = glob(["*.h"]),
    deps = [
        ":plan",
        "//tests/socket:rig",
    ],
)

check_test(
    name = "service_test",
    size = "large",
    srcs = ["topics.c"] + glob(["*_test.c"]),
    data = [
        ":faulty_cleave",
        ":faulty_cleaved",
    ],
    deps = [":rig"],
)

check_test(
    name = "soak_test",
    srcs = ["soak.c"],
    deps = [":rig"],
)
