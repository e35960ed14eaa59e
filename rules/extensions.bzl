"""The module extension that says where the tools are."""

load("//rules/private:tool_repositories.bzl", "TOOLS", "TOOL_ATTRS", "tool_repositories")

def _cubin_impl(ctx):
    declared = {}
    for module in ctx.modules:
        for tool in TOOLS if module.is_root else []:
            for tag in getattr(module.tags, tool):
                if tool in declared:
                    fail("cubin.{} is declared twice; keep one".format(tool))
                declared[tool] = {name: getattr(tag, name) for name in TOOL_ATTRS}
    tool_repositories(declared)
    return ctx.extension_metadata(reproducible = True)

cubin = module_extension(
    _cubin_impl,
    doc = "Declares tools. Only the root module's tags count, and each is optional.",
    tag_classes = {
        "clang": tag_class(TOOL_ATTRS, doc = "An LLVM installation, with `bin/clang` and `lib/clang`."),
        "cuda": tag_class(TOOL_ATTRS, doc = "NVIDIA's CUDA SDK: for nvcc, its headers, cudart or ptxas."),
        "libclc": tag_class(
            TOOL_ATTRS,
            doc = "A folder with libclc's `nvptx64--nvidiacl.bc`: math functions for clang without the SDK.",
        ),
        "prebuilt": tag_class(
            TOOL_ATTRS,
            doc = "A folder with `cubinc` and `cubinrun`, which are otherwise built from source.",
        ),
    },
)
