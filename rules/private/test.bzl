"""cubin_test."""

load(":binary.bzl", "program_of")
load(":flags.bzl", "setting")

_RUNNER_TYPE = Label("//toolchain:runner_type")

def _quote(word):
    return "'" + word.replace("'", "'\\''") + "'"

def _cubin_test_impl(ctx):
    program = program_of(ctx.attr.binary, "binary")
    device = setting(ctx, "device")
    if program.backend == "ptxas":
        if ctx.attr.device == "emulator":
            fail(("{} is built with ptxas, and the emulator runs only cubinc's code; " +
                  "set device = \"gpu\", or build it with cubinc").format(ctx.attr.binary.label))
        device = "gpu"

    cubinrun = ctx.toolchains[_RUNNER_TYPE].cubinrun
    cubins = program.cubins.values()
    cubin_flags = ["--cubin=" + cubin.short_path for cubin in cubins]
    command = ["./" + cubinrun.short_path, "--device=" + device] + cubin_flags + [ctx.file.recipe.short_path]
    script = '#!/bin/sh\nexec {} "$@"\n'.format(" ".join([_quote(word) for word in command]))
    ctx.actions.write(ctx.outputs.executable, script, is_executable = True)
    runfiles = ctx.runfiles([cubinrun, ctx.file.recipe] + cubins + ctx.files.data)
    return [DefaultInfo(runfiles = runfiles.merge_all([data[DefaultInfo].default_runfiles for data in ctx.attr.data]))]

cubin_test = rule(
    _cubin_test_impl,
    doc = """Runs a recipe against a program's kernels.

It writes JUnit XML, and leaves `telemetry.jsonl` and `trace.json` in the test's undeclared outputs.
`bazel run` passes its arguments to `cubinrun`, as `--test_arg` and `args` do.
""",
    attrs = {
        "binary": attr.label(
            doc = "The `cubin_binary`. The emulator takes its first architecture, and a GPU the one that fits.",
            mandatory = True,
        ),
        "recipe": attr.label(doc = "The steps, as a textproto.", allow_single_file = True, mandatory = True),
        "data": attr.label_list(
            doc = "Files that the recipe names, by their path from the recipe or from the workspace root.",
            allow_files = True,
        ),
        "device": attr.string(
            doc = "`emulator` or `gpu`. By default `--@rules_cubin//rules:device` decides, " +
                  "except that ptxas's code needs a GPU.",
            values = ["", "emulator", "gpu"],
        ),
        "_device": attr.label(default = "//rules:device"),
    },
    test = True,
    toolchains = [_RUNNER_TYPE],
)
