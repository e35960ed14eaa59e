"""Setup for WORKSPACE builds. With Bzlmod, use extensions.bzl."""

load("@bazel_tools//tools/build_defs/repo:git.bzl", "git_repository")
load("@bazel_tools//tools/build_defs/repo:utils.bzl", "maybe")
load("//rules/private:tool_repositories.bzl", "tool_repositories")

def rules_cubin_dependencies():
    """Declares rules_go and Gazelle, which build the compiler from source, unless the workspace has."""
    maybe(
        git_repository,
        name = "io_bazel_rules_go",
        remote = "https://github.com/bazel-contrib/rules_go",
        tag = "v0.65.0",
    )
    maybe(
        git_repository,
        name = "bazel_gazelle",
        remote = "https://github.com/bazel-contrib/bazel-gazelle",
        tag = "v0.51.3",
    )

# buildifier: disable=unnamed-macro
def rules_cubin_toolchains(clang = None, cuda = None, libclc = None, prebuilt = None):
    """Declares tools and registers the toolchains.

    Each argument is a dict with the attributes of the `cubin` extension's tag of that name, such as
    `{"path": "/usr/lib/llvm-19"}`.

    Args:
      clang: an LLVM installation.
      cuda: NVIDIA's CUDA SDK.
      libclc: math functions for clang without the SDK.
      prebuilt: `cubinc` and `cubinrun`, which are otherwise built from source.
    """
    tools = dict(clang = clang, cuda = cuda, libclc = libclc, prebuilt = prebuilt)
    tool_repositories({tool: source for tool, source in tools.items() if source != None})
    native.register_toolchains("@rules_cubin_toolchains//:all")
