# Tables: fields, the types of columns, a cell's conversion and inference. For host and device.

package(default_visibility = ["//:kernel_users"])

cc_library(
    name = "columns",
    srcs = glob(["*.c"]),
    hdrs = glob(["*.h"]),
    deps = ["//kernels:program"],
)
