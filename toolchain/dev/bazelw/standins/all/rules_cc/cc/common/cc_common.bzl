"""Missing from Debian's version."""

load(":native.bzl", "native_cc_common")

cc_common = native_cc_common
