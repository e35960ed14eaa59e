"""Stand-in: Bazel 7 loads these in WORKSPACE builds."""

def py_binary(**_kwargs):
    pass

py_test = py_binary
