"""Bazel 9 has no C++ rules of its own. rules_go only needs these names to exist."""

native_cc_common = struct()

NativeCcInfo = provider("Never provided.", fields = [])
