"""cuda_library."""

load("@rules_cc//cc:find_cc_toolchain.bzl", "find_cc_toolchain", "use_cc_toolchain")
load("@rules_cc//cc/common:cc_common.bzl", "cc_common")
load("@rules_cc//cc/common:cc_info.bzl", "CcInfo")
load(":archs.bzl", "ARCHS", "selected_archs")
load(":cc_library.bzl", "cc_library_info")
load(":cubinc.bzl", "COMPILER_TYPE")
load(
    ":frontend.bzl",
    "CUDA_TYPE",
    "FRONTEND_TOOLCHAINS",
    "compile_to_ptx",
    "cuda_includes",
    "device_copts",
    "find_frontend",
    "intermediate_file",
    "missing_tool",
    "run_clang",
    "run_nvcc",
)
load(":library.bzl", "SOURCE_ATTRS", "library_code", "library_info", "preprocessor_context", "split_sources")
load(":link.bzl", "LINK_ATTRS", "link")
load(":names.bzl", "label_name")
load(":providers.bzl", "CubinLibraryInfo")

def _device_view(dep):
    """Returns a dependency's CubinLibraryInfo. A C++ library has headers and no device code."""
    if CubinLibraryInfo in dep:
        return dep[CubinLibraryInfo]
    if CcInfo not in dep:
        fail("deps has {}; name only cuda_library, cubin_library and C++ library targets".format(label_name(dep.label)))
    context = dep[CcInfo].compilation_context
    code = library_code(dep.label, headers = context.headers)
    return CubinLibraryInfo(
        code = {arch: code for arch in ARCHS},
        defines = context.defines,
        headers = context.headers,
        includes = depset(
            transitive = [context.quote_includes, context.includes, context.system_includes, context.external_includes],
        ),
        line_info = False,
        repositories = depset([dep.label.workspace_name] if dep.label.workspace_name else []),
    )

def _split_with_nvcc(ctx, frontend, context, source, ptx_archs, copts):
    """Makes the PTX and the host code in one run, so that they agree on the names of static kernels."""
    host = intermediate_file(ctx, source, ".host.cc")
    depfile = intermediate_file(ctx, source, ".d")
    ptx = {arch: intermediate_file(ctx, source, ".{}.ptx".format(arch)) for arch in ptx_archs}
    toolchain = find_cc_toolchain(ctx)

    # Diagnostic 20044: nvcc would quietly make an extern __device__ variable a new one.
    flags = ["-cuda", "-o", host, "-MD", "-MF", depfile, "-ccbin", toolchain.compiler_executable, "-diag-error=20044"]
    flags += ["-gencode=arch=compute_{0},code=sm_{0}".format(arch[3:]) for arch in ptx]
    flags += ["-Xcompiler=" + copt for copt in ctx.attr.host_copts]
    stem = source.basename.removesuffix(".cu")
    kept = {stem + (".compute_" + arch[3:] if len(ptx) > 1 else "") + ".ptx": file for arch, file in ptx.items()}
    run_nvcc(
        ctx,
        frontend,
        context,
        source,
        flags + copts,
        toolchain.all_files,
        [host, depfile],
        kept,
        host.path.removesuffix(".host.cc") + ".fatbin",
    )
    return {arch: (file, source, depfile) for arch, file in ptx.items()}, host

def _compile_host_with_clang(ctx, frontend, context, source, fatbin, copts):
    host = intermediate_file(ctx, source, ".o")
    flags = [
        "--cuda-host-only",
        "-Xclang",
        "-fcuda-include-gpubinary",
        "-Xclang",
        fatbin,
        "-O2",
        "-fPIC",
        "-c",
        "-o",
        host,
    ]
    run_clang(
        ctx,
        frontend,
        context,
        source,
        flags + copts + ctx.attr.host_copts,
        depset([fatbin]),
        [host],
        "CubinHost",
    )
    return host

def _cuda_library_impl(ctx):
    sources, private_headers = split_sources(ctx, ["cu"])
    deps = [_device_view(dep) for dep in ctx.attr.deps]
    context = preprocessor_context(ctx, private_headers, deps)
    cuda = ctx.toolchains[CUDA_TYPE]
    has_runtime = cuda and cuda.library and cuda.cudart
    if sources and not has_runtime:
        missing_tool("cuda_library needs a CUDA SDK with cudart (cubin_binary does not)", "cuda", "/usr/local/cuda")
    frontend = find_frontend(ctx, needs_sdk = True) if sources else None
    copts = device_copts(ctx, frontend) if sources else []
    archs = selected_archs(ctx)
    ptx_archs = depset(archs.values()).to_list()

    def code(arch, units):
        labels = [dep.label for dep in ctx.attr.deps]
        return library_code(
            ctx.label,
            labels,
            units,
            context.own_headers,
            frontend if units else None,
            [dep.code[arch] for dep in deps],
        )

    # As with nvcc, each source is a program of its own.
    host_sources, objects, fatbins, groups = [], [], [], {}
    for source in sources:
        if frontend.name == "nvcc":
            units, host = _split_with_nvcc(ctx, frontend, context, source, ptx_archs, copts)
            host_sources.append(host)
        else:
            units = {arch: compile_to_ptx(ctx, frontend, context, source, arch, copts) for arch in ptx_archs}
        program, own_groups = link(
            ctx,
            lambda suffix, source = source: intermediate_file(ctx, source, suffix),
            {arch: code(ptx_arch, [units[ptx_arch]]) for arch, ptx_arch in archs.items()},
            context.line_info,
        )
        fatbins.append(program.fatbin)
        if frontend.name != "nvcc":
            objects.append(_compile_host_with_clang(ctx, frontend, context, source, program.fatbin, copts))
        for name, files in own_groups.items():
            groups.setdefault(name, []).append(files)

    info, archives = cc_library_info(
        ctx,
        cc_common.create_compilation_context(
            headers = depset(transitive = [context.headers] + ([cuda.library.files] if has_runtime else [])),
            defines = context.defines,
            includes = context.includes,
            system_includes = depset(cuda_includes(cuda) if has_runtime else []),
        ),
        host_sources,
        objects = objects,
        # nvcc's host code is already preprocessed, for one version of the language.
        copts = ["-std=c++17", "-w"] + [
            copt.replace("--", "-")
            for copt in copts
            if copt.lstrip("-").startswith("std=")
        ] + ctx.attr.host_copts,
        inputs = fatbins,
        static_libraries = [cuda.cudart] if has_runtime else [],
        linkopts = ctx.attr.linkopts + (["-ldl", "-lpthread", "-lrt"] if has_runtime else []),
        alwayslink = ctx.attr.alwayslink,
        deps = [dep[CcInfo] for dep in ctx.attr.deps if CcInfo in dep],
    )
    return [
        info,
        library_info(context, {arch: code(arch, []) for arch in ARCHS}),
        DefaultInfo(files = depset(archives)),
        OutputGroupInfo(**{name: depset(transitive = files) for name, files in groups.items()}),
    ]

cuda_library = rule(
    _cuda_library_impl,
    doc = """Ordinary CUDA sources, with host code and `<<<>>>` launches, as a C++ library that links cudart.

Each source is linked with the device code of the `cubin_library` targets under `deps`, and the
fatbin goes inside its object file. It needs a CUDA SDK, and has the output groups of `cubin_binary`.
With no sources it gives host code cudart, and a `cubin_library` the headers of its C++ `deps`.
""",
    attrs = SOURCE_ATTRS | LINK_ATTRS | {
        "srcs": attr.label_list(doc = "`.cu` files, and headers that only this target includes.", allow_files = True),
        "deps": attr.label_list(doc = "`cuda_library`, `cubin_library` and C++ library targets."),
        "host_copts": attr.string_list(doc = "Flags for compiling host code."),
        "linkopts": attr.string_list(doc = "Flags for programs that link this library."),
        "alwayslink": attr.bool(doc = "Link it even if nothing refers to it."),
    },
    fragments = ["cpp"],
    toolchains = [COMPILER_TYPE] + FRONTEND_TOOLCHAINS + use_cc_toolchain(mandatory = True),
    provides = [CcInfo],
)
