"""cubin_binary."""

load(":archs.bzl", "selected_archs")
load(":cubinc.bzl", "COMPILER_TYPE")
load(":frontend.bzl", "FRONTEND_TOOLCHAINS")
load(":library.bzl", "SOURCE_ATTRS", "compile_sources")
load(":link.bzl", "LINK_ATTRS", "link")
load(":providers.bzl", "CubinInfo")

def _cubin_binary_impl(ctx):
    archs = selected_archs(ctx)
    library = compile_sources(ctx, depset(archs.values()).to_list())
    info, groups = link(
        ctx,
        lambda suffix: ctx.actions.declare_file(ctx.label.name + suffix),
        {arch: library.code[ptx_arch] for arch, ptx_arch in archs.items()},
        library.line_info,
    )
    files = [ctx.outputs.cubin, ctx.outputs.manifest]
    if len(archs) > 1:
        ctx.actions.symlink(output = ctx.outputs.cubin, target_file = info.cubins.values()[0])
        ctx.actions.symlink(output = ctx.outputs.manifest, target_file = info.manifests.values()[0])
        files += info.cubins.values() + info.manifests.values()
    if len(archs) > 1 or ctx.attr.archs:
        files.append(info.fatbin)
    return [info, DefaultInfo(files = depset(files)), OutputGroupInfo(**groups)]

cubin_binary = rule(
    _cubin_binary_impl,
    doc = """Links its sources and those of all its dependencies as one program.

It yields `NAME.cubin` and `NAME.manifest.json`. With several architectures it yields `NAME.fatbin`,
`NAME.ARCH.cubin` and `NAME.ARCH.manifest.json` too, and the first two are the first architecture's.
`:NAME.cubin`, `:NAME.manifest.json` and `:NAME.fatbin` are labels.

| Output group | Files |
| --- | --- |
| `cubin`, `manifest`, `fatbin` | as above |
| `ptx` | the PTX of every source |
| `disassembly` | `NAME.dis.sass`, with control codes |
| `analysis` | `NAME.analysis.html`: cycles, bottlenecks and occupancy |
""",
    attrs = SOURCE_ATTRS | LINK_ATTRS,
    outputs = {"cubin": "%{name}.cubin", "fatbin": "%{name}.fatbin", "manifest": "%{name}.manifest.json"},
    toolchains = [COMPILER_TYPE] + FRONTEND_TOOLCHAINS,
    provides = [CubinInfo],
)

def program_of(target, attribute):
    """Returns a target's CubinInfo, or fails with the remedy."""
    if CubinInfo not in target:
        fail(
            "{} has {}, which is not a cubin_binary; name a cubin_binary that has it in srcs or deps".format(
                attribute,
                target.label,
            ),
        )
    return target[CubinInfo]
