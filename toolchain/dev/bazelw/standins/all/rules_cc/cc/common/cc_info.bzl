"""Missing from Debian's version."""

load(":native.bzl", "NativeCcInfo")

CcInfo = NativeCcInfo
