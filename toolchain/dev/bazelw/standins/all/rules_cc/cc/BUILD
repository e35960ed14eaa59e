exports_files(glob(["*.bzl"]))

cc_toolchain_alias(
    name = "current_cc_toolchain",
    visibility = ["//visibility:public"],
)
