"""The least that runs a shell script."""

def _script_impl(ctx):
    ctx.actions.symlink(output = ctx.outputs.executable, target_file = ctx.files.srcs[0])
    runfiles = ctx.runfiles(ctx.files.data).merge_all([data[DefaultInfo].default_runfiles for data in ctx.attr.data])
    return [DefaultInfo(runfiles = runfiles)]

_ATTRS = {name: attr.label_list(allow_files = True) for name in ["srcs", "data", "deps"]}

script_binary = rule(_script_impl, executable = True, attrs = _ATTRS)
script_test = rule(_script_impl, test = True, attrs = _ATTRS)
