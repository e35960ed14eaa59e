"""Repositories that hold tools from a local folder or an archive, and the one that registers them."""

TOOL_ATTRS = {
    "path": attr.string(doc = "A local folder, absolute or relative to the workspace."),
    "urls": attr.string_list(doc = "Mirrors of an archive, in place of `path`."),
    "sha256": attr.string(doc = "The archive's SHA-256. Required with `urls`."),
    "strip_prefix": attr.string(doc = "A folder of the archive to take as its root."),
}

# A tool that the workspace does not declare is taken from the folder that its variable names.
_VARIABLES = {
    "clang": "RULES_CUBIN_CLANG",
    "cuda": "RULES_CUBIN_CUDA",
    "libclc": "RULES_CUBIN_LIBCLC",
    "prebuilt": "RULES_CUBIN_PREBUILT",
}

TOOLS = _VARIABLES.keys()

_LIBCLC = "nvptx64--nvidiacl.bc"

def _root(ctx):
    """Returns the tool's folder, after fetching it, or None if the tool is not configured."""
    if ctx.attr.urls:
        ctx.download_and_extract(
            ctx.attr.urls,
            "archive",
            sha256 = ctx.attr.sha256,
            stripPrefix = ctx.attr.strip_prefix,
        )
        return ctx.path("archive")
    path = ctx.attr.path or ctx.getenv(_VARIABLES[ctx.attr.tool])
    if not path:
        return None
    root = ctx.workspace_root.get_child(path)
    if not _exists(ctx, root):
        fail(
            "{} does not exist; correct the path of cubin.{}, or {}".format(
                root,
                ctx.attr.tool,
                _VARIABLES[ctx.attr.tool],
            ),
        )
    return root

def _exists(ctx, path):
    if not ctx.attr.urls:
        ctx.watch(path)
    return path.exists

def _children(ctx, folder):
    return sorted(folder.readdir(), key = str) if _exists(ctx, folder) else []

def _link(ctx, name, folders, *alternatives):
    """Links `name` to the first file found under the folders. Returns `name`, or None if there is none."""
    for folder in folders:
        for relative in alternatives or [name]:
            path = folder.get_child(relative)
            if _exists(ctx, path):
                ctx.symlink(path, name)
                return name
    return None

def _require(ctx, found, root, what):
    if not found:
        fail("{} has no {}; correct cubin.{}, or {}".format(root, what, ctx.attr.tool, _VARIABLES[ctx.attr.tool]))
    return found

def _toolchain(kind, glob_attrs = {}, **attrs):
    """Returns the BUILD text of one cubin_KIND_toolchain target, named KIND."""
    lines = ["{} = {},".format(name, repr(value)) for name, value in attrs.items() if value]
    lines += [
        "{} = glob({}, allow_empty = True),".format(name, repr(patterns))
        for name, patterns in glob_attrs.items()
    ]
    return 'load("{}", "cubin_{kind}_toolchain")\ncubin_{kind}_toolchain(\n    name = "{kind}",\n    {}\n)\n'.format(
        Label("//rules:toolchains.bzl"),
        "\n    ".join(lines + ['visibility = ["//visibility:public"],']),
        kind = kind,
    )

def _prebuilt_build_file(ctx, root):
    cubinc, cubinrun = [
        _link(ctx, program, [root]) or _link(ctx, program + ".exe", [root])
        for program in ["cubinc", "cubinrun"]
    ]
    return (_toolchain("compiler", cubinc = _require(ctx, cubinc, root, "cubinc")) +
            _toolchain("runner", cubinrun = cubinrun or str(Label("//toolchain/cmd/cubinrun"))))

def _libclc_build_file(ctx, root):
    folders = [root] + [root.get_child(folder) for folder in ["lib/clc", "share/clc", "usr/lib/clc"]]
    return 'exports_files(["{}"])\n'.format(_require(ctx, _link(ctx, _LIBCLC, folders), root, _LIBCLC))

def _has_libclc(ctx):
    return ctx.attr.with_libclc or ctx.getenv(_VARIABLES["libclc"])

def _clang_build_file(ctx, root):
    versions = [folder.basename for folder in _children(ctx, root.get_child("lib/clang"))]
    version = _require(ctx, versions, root, "lib/clang")[-1]
    _require(ctx, _link(ctx, "bin/clang", [root], "bin/clang-" + version, "bin/clang"), root, "bin/clang")
    headers = _link(ctx, "lib/clang/{}/include".format(version), [root])
    for library in _children(ctx, root.get_child("lib")):
        if ".so." in library.basename or library.basename.endswith(".dylib"):
            _link(ctx, "lib/" + library.basename, [root])
    return _toolchain(
        "clang",
        clang = "bin/clang",
        resource_header = _require(ctx, headers, root, "built-in headers") + "/stddef.h",
        libclc = "@rules_cubin_libclc//:" + _LIBCLC if _has_libclc(ctx) else None,
        glob_attrs = {"files": [headers + "/**", "lib/*"]},
    )

def _cuda_build_file(ctx, root):
    # conda keeps the real headers and libraries under targets/ alone.
    folders = _children(ctx, root.get_child("targets")) + [root]
    _link(ctx, "include", [folder for folder in folders if folder.get_child("include/cuda_runtime.h").exists])
    ctx.file("bin/README", "clang recognizes an SDK by this folder.\n")
    for program in ["bin/cudafe++", "nvvm/bin/cicc"]:
        _link(ctx, program, [root])

    # clang's CUDA wrapper includes these, which not every SDK has.
    for header in ["curand_mtgp32_kernel.h", "texture_fetch_functions.h"]:
        ctx.file("fallback/" + header)
    return _toolchain(
        "cuda",
        runtime_header = "include/cuda_runtime.h" if ctx.path("include").exists else None,
        libdevice = _link(ctx, "nvvm/libdevice/libdevice.10.bc", [root]),
        nvcc = _link(ctx, "bin/nvcc", [root]),
        ptxas = _link(ctx, "bin/ptxas", [root]),
        nvlink = _link(ctx, "bin/nvlink", [root]),
        cudart = _link(ctx, "lib/libcudart_static.a", folders, "lib/libcudart_static.a", "lib64/libcudart_static.a"),
        glob_attrs = {
            "headers": ["include/**", "fallback/*", "bin/README"],
            "nvcc_files": ["bin/cudafe++", "nvvm/bin/cicc"],
        },
    )

_BUILD_FILES = {
    "clang": _clang_build_file,
    "cuda": _cuda_build_file,
    "libclc": _libclc_build_file,
    "prebuilt": _prebuilt_build_file,
}

def _tool_repository_impl(ctx):
    root = _root(ctx)
    ctx.file("BUILD.bazel", _BUILD_FILES[ctx.attr.tool](ctx, root) if root else "")

_tool_repository = repository_rule(
    _tool_repository_impl,
    attrs = TOOL_ATTRS | {"tool": attr.string(), "with_libclc": attr.bool()},
)

_REGISTRATION = """
toolchain(name = "{kind}", toolchain = "{target}", toolchain_type = "{type}")
"""

# Every platform has the default value of a constraint.
_CUDA_CONSTRAINT = """
constraint_setting(name = "cuda_sdk", default_constraint_value = ":{}")
constraint_value(name = "with_cuda_sdk", constraint_setting = ":cuda_sdk", visibility = ["//visibility:public"])
constraint_value(name = "without_cuda_sdk", constraint_setting = ":cuda_sdk")
"""

def _toolchains_repository_impl(ctx):
    # The tools have repositories of their own, so that none is fetched before a rule needs it.
    have = {tool: tool in ctx.attr.declared or bool(ctx.getenv(_VARIABLES[tool])) for tool in TOOLS}
    targets = {kind: "@rules_cubin_{0}//:{0}".format(kind) for kind in ["clang", "cuda"] if have[kind]}
    for kind in ["compiler", "runner"]:
        from_source = Label("//toolchain:{}_from_source".format(kind))
        targets[kind] = "@rules_cubin_prebuilt//:" + kind if have["prebuilt"] else from_source
    ctx.file("BUILD.bazel", "".join([
        _REGISTRATION.format(kind = kind, target = target, type = Label("//toolchain:{}_type".format(kind)))
        for kind, target in targets.items()
    ]) + _CUDA_CONSTRAINT.format("with_cuda_sdk" if have["cuda"] else "without_cuda_sdk"))

_toolchains_repository = repository_rule(_toolchains_repository_impl, attrs = {"declared": attr.string_list()})

def tool_repositories(declared):
    """Creates @rules_cubin_toolchains and the repositories behind it.

    Args:
      declared: a dict from each tool that the workspace declares to a dict of TOOL_ATTRS.
    """
    for tool in TOOLS:
        source = declared.get(tool, {})
        if tool in declared and bool(source.get("path")) == bool(source.get("urls")):
            fail("cubin.{}: give either path, or urls and sha256".format(tool))
        if source.get("urls") and not source.get("sha256"):
            fail("cubin.{}: give the archive's sha256".format(tool))
        _tool_repository(
            name = "rules_cubin_" + tool,
            tool = tool,
            with_libclc = tool == "clang" and "libclc" in declared,
            **source
        )
    _toolchains_repository(name = "rules_cubin_toolchains", declared = declared.keys())
