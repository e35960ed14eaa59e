"""Stand-in."""

load(":script.bzl", "script_test")

sh_test = script_test
