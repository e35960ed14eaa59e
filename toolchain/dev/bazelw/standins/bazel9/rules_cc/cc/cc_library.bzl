"""Stand-in: bazel_tools declares libraries that nothing here builds."""

def cc_library(name, **_kwargs):
    native.filegroup(name = name)
