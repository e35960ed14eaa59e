"""cubin_library, and the handling of sources that every rule shares."""

load(":archs.bzl", "ARCHS", "parse_archs")
load(":flags.bzl", "FlagInfo")
load(
    ":frontend.bzl",
    "FRONTEND_ATTRS",
    "FRONTEND_TOOLCHAINS",
    "compile_to_ptx",
    "device_copts",
    "find_frontend",
    "wants_line_info",
)
load(":names.bzl", "label_name")
load(":providers.bzl", "CubinLibraryInfo")

HEADER_EXTENSIONS = ["cuh", "h", "hh", "hpp", "hxx", "inc", "inl"]

SOURCE_ATTRS = FRONTEND_ATTRS | {
    "srcs": attr.label_list(
        doc = "`.ptx`, `.sass` and `.cu` files, and headers that only this target includes.",
        allow_files = True,
    ),
    "hdrs": attr.label_list(
        doc = "Headers that dependents may include too, by their path from the workspace root.",
        allow_files = True,
    ),
    "deps": attr.label_list(doc = "The `cubin_library` targets whose headers or symbols this target uses directly."),
    "copts": attr.string_list(doc = "Flags for the front end of this target's `.cu` files."),
    "defines": attr.string_list(doc = "Macros for this target and its dependents, as `NAME` or `NAME=VALUE`."),
    "local_defines": attr.string_list(doc = "Macros for this target alone."),
    "includes": attr.string_list(
        doc = "Folders, relative to the package, where this target and its dependents find headers.",
    ),
    "line_info": attr.bool(
        doc = "Keep source lines, for faults and profilers. `--@rules_cubin//rules:line_info` sets it everywhere.",
    ),
    "_line_info": attr.label(default = "//rules:line_info"),
}

def split_sources(ctx, extensions):
    """Checks the types of a target's files.

    Args:
      ctx: the context of a rule with SOURCE_ATTRS.
      extensions: those of the sources that the rule compiles.

    Returns:
      The sources, and the private headers.
    """
    for file in ctx.files.srcs:
        if file.extension not in extensions + HEADER_EXTENSIONS:
            fail(("srcs has {}, but takes only {} files and headers. Host code belongs in a cc_library or " +
                  "cuda_library, and other device code in a cubin_library in deps.").format(
                file.short_path,
                ", ".join(["." + extension for extension in extensions]),
            ))
    for file in ctx.files.hdrs:
        if file.extension in ["ptx", "sass"]:
            fail("hdrs has {}, which nothing can include; move it to srcs".format(file.short_path))
    return (
        [file for file in ctx.files.srcs if file.extension in extensions],
        [file for file in ctx.files.srcs if file.extension not in extensions],
    )

def _include_folders(ctx):
    root = [ctx.label.workspace_root] if ctx.label.workspace_root else []
    folders = [root]
    for include in ctx.attr.includes:
        parts = []
        for part in ctx.label.package.split("/") + include.split("/"):
            if include.startswith("/") or part == ".." and not parts:
                fail(("includes has '{}', which lies outside the workspace; " +
                      "give a folder relative to the package").format(include))
            parts = parts[:-1] if part == ".." else parts + ([part] if part not in ["", "."] else [])
        folders.append(root + parts)
    return ["/".join(base + folder) or "." for folder in folders for base in [[], [ctx.bin_dir.path]]]

def library_code(label, deps = [], sources = [], headers = depset(), frontend = None, transitive = []):
    """Describes one target's device code for one architecture, on top of its dependencies'.

    Args:
      label: the target's label.
      deps: the labels of its direct dependencies.
      sources: a (code, .cu file or None, depfile or None) tuple for each source.
      headers: a depset of its headers.
      frontend: from find_frontend, if it has .cu sources.
      transitive: the results of this function for its dependencies.

    Returns:
      A struct of depsets: the `libraries`, their `ptx` and `sass` files, all the `files` that a
      manifest accounts for, and the front ends' `tools` and `system_folders`.
    """
    library = struct(
        label = label_name(label),
        deps = tuple([label_name(dep) for dep in deps]),
        sources = tuple(sources),
        headers = headers,
    )
    own = dict(
        libraries = [library],
        ptx = [source[0] for source in sources if source[0].extension == "ptx"],
        sass = [source[0] for source in sources if source[0].extension == "sass"],
        files = [file for source in sources for file in source if file],
        tools = frontend.identities if frontend else [],
        system_folders = frontend.system_folders if frontend else [],
    )
    return struct(**{
        field: depset(
            direct,
            order = "postorder",
            transitive = [getattr(code, field) for code in transitive] + ([headers] if field == "files" else []),
        )
        for field, direct in own.items()
    })

def preprocessor_context(ctx, private_headers, deps):
    """Gathers what the target's sources can include.

    Args:
      ctx: the context of a rule with SOURCE_ATTRS.
      private_headers: those in srcs.
      deps: a CubinLibraryInfo for each dependency.

    Returns:
      A struct of the `inputs` of the target's front end, its `own_headers`, and the fields of
      CubinLibraryInfo other than `code`.
    """
    headers = depset(ctx.files.hdrs, transitive = [dep.headers for dep in deps])
    owners = [file.owner.workspace_name for file in ctx.files.srcs + ctx.files.hdrs]
    return struct(
        inputs = depset(private_headers, transitive = [headers]),
        own_headers = depset(ctx.files.hdrs + private_headers),
        defines = depset(ctx.attr.defines, transitive = [dep.defines for dep in deps]),
        headers = headers,
        includes = depset(_include_folders(ctx), order = "preorder", transitive = [dep.includes for dep in deps]),
        line_info = wants_line_info(ctx) or any([dep.line_info for dep in deps]),
        repositories = depset([owner for owner in owners if owner], transitive = [dep.repositories for dep in deps]),
    )

def library_info(context, code):
    return CubinLibraryInfo(
        code = code,
        defines = context.defines,
        headers = context.headers,
        includes = context.includes,
        line_info = context.line_info,
        repositories = context.repositories,
    )

def compile_sources(ctx, archs):
    """Declares the front-end actions of a cubin_library or cubin_binary.

    Args:
      ctx: the rule's context.
      archs: the architectures to make PTX for.

    Returns:
      A CubinLibraryInfo.
    """
    for dep in ctx.attr.deps:
        if CubinLibraryInfo not in dep:
            remedy = "for a cc_library's headers, depend on a cuda_library that has it in deps."
            fail("deps has {}, which is not a cubin_library. Move shared device code to one; {}".format(
                label_name(dep.label),
                remedy,
            ))
    sources, private_headers = split_sources(ctx, ["ptx", "sass", "cu"])
    deps = [dep[CubinLibraryInfo] for dep in ctx.attr.deps]
    context = preprocessor_context(ctx, private_headers, deps)
    frontend = find_frontend(ctx) if any([source.extension == "cu" for source in sources]) else None
    copts = device_copts(ctx, frontend) if sources else []
    return library_info(context, {
        arch: library_code(
            ctx.label,
            deps = [dep.label for dep in ctx.attr.deps],
            sources = [
                compile_to_ptx(
                    ctx,
                    frontend,
                    context,
                    source,
                    arch,
                    copts,
                ) if source.extension == "cu" else (source, None, None)
                for source in sources
            ],
            headers = context.own_headers,
            frontend = frontend,
            transitive = [dep.code[arch] for dep in deps],
        )
        for arch in archs
    })

def _cubin_library_impl(ctx):
    # Bazel runs only the actions that some program needs. A transition would do the same, but it
    # would build generated sources and their tools again for each architecture.
    info = compile_sources(ctx, ARCHS)
    ptx = depset(transitive = [info.code[arch].ptx for arch in parse_archs(ctx.attr._archs[FlagInfo].value).values()])
    return [info, DefaultInfo(files = ptx), OutputGroupInfo(ptx = ptx)]

cubin_library = rule(
    _cubin_library_impl,
    doc = "Kernels, device functions and headers for other targets to share. " +
          "It is built for the architectures of the programs that link it.",
    attrs = SOURCE_ATTRS | {"_archs": attr.label(default = "//rules:archs")},
    toolchains = FRONTEND_TOOLCHAINS,
    provides = [CubinLibraryInfo],
)
