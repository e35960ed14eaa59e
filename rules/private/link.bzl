"""Links device code into cubins, and derives everything else from those."""

load(":archs.bzl", "ARCH_ATTRS")
load(":cubinc.bzl", "cubinc_args", "derive", "run_cubinc")
load(":flags.bzl", "setting")
load(":frontend.bzl", "CUDA_TYPE", "missing_tool")
load(":names.bzl", "file_name", "label_name")
load(":providers.bzl", "CubinInfo")

_BUDGETS = {
    "max_registers": "Fail the build if a kernel uses more registers a thread.",
    "max_shared_bytes": "Fail the build if a kernel has more static shared memory.",
    "max_spill_bytes": "Fail the build if a kernel spills more bytes.",
    "min_occupancy": "Fail the build if a kernel's occupancy is under this percentage.",
}
_NO_BUDGET = -1

LINK_ATTRS = ARCH_ATTRS | {name: attr.int(doc = doc, default = _NO_BUDGET) for name, doc in _BUDGETS.items()} | {
    "backend": attr.string(
        doc = "`ptxas` builds this target with the declared CUDA SDK's ptxas in place of `cubinc`. " +
              "By default `--@rules_cubin//rules:backend` decides.",
        values = ["", "cubinc", "ptxas"],
    ),
    "ptxasopts": attr.string_list(
        doc = "Flags for the backend, in ptxas's spelling, such as `-O0` or `--maxrregcount=64`.",
    ),
    "_backend": attr.label(default = "//rules:backend"),
}

def _library_args(library):
    args = ["--library", library.label]
    for dep in library.deps:
        args += ["--dep", dep]
    for code, original, depfile in library.sources:
        args += ["--source", code.path, "--name", file_name(original or code)]
        if original:
            args += ["--from", original.path, "--depfile", depfile.path]
    for header in library.headers.to_list():
        args += ["--header", header.path, "--name", file_name(header)]
    return args

def _run_ptxas(ctx, cuda, code, flags, cubin):
    """Builds a cubin with NVIDIA's tools. ptxas takes one file, so several need nvlink."""
    if code.sass:
        fail(
            "ptxas cannot assemble {}; set backend = \"cubinc\" on this target".format(
                code.sass.to_list()[0].short_path,
            ),
        )
    sources = code.ptx.to_list()
    if len(sources) > 1 and not cuda.nvlink:
        missing_tool("Linking several sources with ptxas needs a CUDA SDK with bin/nvlink", "cuda", "/usr/local/cuda")
    objects = [cubin] if len(sources) == 1 else [
        ctx.actions.declare_file("{}.objects/{}.cubin".format(cubin.basename, i), sibling = cubin)
        for i in range(len(sources))
    ]
    commands = [
        (cuda.ptxas, flags + ([] if object == cubin else ["-c"]), [source], object)
        for source, object in zip(sources, objects)
    ] + ([(cuda.nvlink, flags[:1], objects, cubin)] if len(sources) > 1 else [])
    for program, options, inputs, output in commands:
        ctx.actions.run(
            executable = program,
            arguments = [ctx.actions.args().add_all(options).add("-o", output).add_all(inputs)],
            inputs = inputs,
            outputs = [output],
            mnemonic = "CubinPtxas",
            progress_message = "Writing %{output} with " + program.basename,
            toolchain = CUDA_TYPE,
        )

def _compile(ctx, arch, code, line_info, cubin, manifest, resources):
    flags = ["-arch=" + arch] + (["-lineinfo"] if line_info else []) + ctx.attr.ptxasopts
    outputs = [manifest] + ([resources] if resources else [])
    if setting(ctx, "backend") == "ptxas":
        cuda = ctx.toolchains[CUDA_TYPE]
        if not cuda or not cuda.ptxas:
            missing_tool("The backend ptxas needs a CUDA SDK with bin/ptxas", "cuda", "/usr/local/cuda")
        _run_ptxas(ctx, cuda, code, flags, cubin)
        args = cubinc_args(ctx, "describe").add("--cubin", cubin).add("--tool", cuda.backend.identity)
        args.add_all(flags, format_each = "--ptxas-flag=%s")
        inputs, mnemonic = [cubin, cuda.backend.identity], "CubinDescribe"
    else:
        args = cubinc_args(ctx, "compile").add("-o", cubin).add_all(flags)
        inputs, outputs, mnemonic = [], [cubin] + outputs, "CubinCompile"
    args.add("--label", label_name(ctx.label)).add("--manifest", manifest)
    if resources:
        args.add("--resources", resources)
    args.add_all(code.tools, before_each = "--tool")
    args.add_all(code.system_folders, before_each = "--system-dir")
    args.add_all(code.libraries, map_each = _library_args)
    run_cubinc(ctx, args, depset(inputs, transitive = [code.files, code.tools]), outputs, mnemonic)

def _budget_flags(ctx):
    flags = []
    for name in _BUDGETS:
        value = getattr(ctx.attr, name)
        if value < _NO_BUDGET or name == "min_occupancy" and value > 100:
            fail(
                "{} is {}; give {}".format(
                    name,
                    value,
                    "a percentage from 0 to 100" if name == "min_occupancy" else "0 or more",
                ),
            )
        if value != _NO_BUDGET:
            flags.append("--{}={}".format(name.replace("_", "-"), value))
    return flags

def link(ctx, declare, code, line_info):
    """Declares the actions that make one program for each of its architectures.

    Args:
      ctx: the context of a rule with LINK_ATTRS.
      declare: a function that returns the program's file with a given suffix.
      code: a dict from each architecture to the library_code to link for it.
      line_info: whether to keep source lines.

    Returns:
      A CubinInfo, and a dict from the name of each output group to its depset.
    """
    budgets = _budget_flags(ctx)
    cubins, manifests, resources, listings, pages = {}, {}, [], [], []
    for arch in code:
        if not code[arch].ptx and not code[arch].sass:
            fail("there is no device code to link; add a .ptx, .sass or .cu file to srcs, or a cubin_library to deps")
        stem = "." + arch if len(code) > 1 else ""
        cubin = declare(stem + ".cubin")
        cubins[arch], manifests[arch] = cubin, declare(stem + ".manifest.json")

        # The budgets' own file changes only with the cubin, where the manifest changes with any edit.
        resources += [declare(stem + ".resources.json")] if budgets else []
        _compile(ctx, arch, code[arch], line_info, cubin, manifests[arch], resources[-1] if budgets else None)
        listings.append(derive(ctx, "dis", [], [cubin], declare(stem + ".dis.sass"), "CubinDisassemble"))
        pages.append(
            derive(ctx, "analyze", ["--format=html"], [cubin], declare(stem + ".analysis.html"), "CubinAnalyze"),
        )

    fatbin = derive(ctx, "fatbin", [], cubins.values(), declare(".fatbin"), "CubinFatbin")
    stamps = [derive(ctx, "budget", budgets, resources, declare(".budget"), "CubinBudget")] if budgets else []
    return CubinInfo(backend = setting(ctx, "backend"), cubins = cubins, fatbin = fatbin, manifests = manifests), {
        "_validation": depset(stamps),
        "analysis": depset(pages),
        "cubin": depset(cubins.values()),
        "disassembly": depset(listings),
        "fatbin": depset([fatbin]),
        "manifest": depset(manifests.values()),
        "ptx": depset(transitive = [each.ptx for each in code.values()]),
    }
