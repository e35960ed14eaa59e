"""Debian's version lacks optional toolchains."""

_TYPE = Label("@bazel_tools//tools/cpp:toolchain_type")

def find_cc_toolchain(ctx, **_kwargs):
    return getattr(ctx.toolchains[_TYPE], "cc", ctx.toolchains[_TYPE])

def use_cc_toolchain(mandatory = False):
    return [config_common.toolchain_type(_TYPE, mandatory = mandatory)]
