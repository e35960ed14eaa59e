"""Missing from Debian's version."""

def cc_test(**kwargs):
    native.cc_test(**kwargs)  # buildifier: disable=native-cc-test
