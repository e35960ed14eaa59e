"""Bazel 8 leaves finding gcc to a rules_cc newer than Debian's."""

load("//cc:cc_toolchain_config_lib.bzl", "tool_path")
load("//cc/common:cc_common.bzl", "cc_common")

def _host_config_impl(ctx):
    return cc_common.create_cc_toolchain_config_info(
        ctx = ctx,
        toolchain_identifier = "host",
        compiler = "gcc",
        target_cpu = "k8",
        target_libc = "glibc",
        target_system_name = "local",
        cxx_builtin_include_directories = ["/usr/include", "/usr/lib/gcc"],
        tool_paths = [tool_path(name = "gcc", path = "/usr/bin/g++")] + [
            tool_path(name = tool, path = "/usr/bin/" + tool)
            for tool in ["ld", "ar", "cpp", "nm", "objdump", "strip"]
        ],
    )

host_config = rule(_host_config_impl)
