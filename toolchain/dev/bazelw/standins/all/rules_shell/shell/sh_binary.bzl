"""Stand-in."""

load(":script.bzl", "script_binary")

sh_binary = script_binary
