"""Builds a C++ library with the workspace's own C++ toolchain."""

load("@rules_cc//cc:find_cc_toolchain.bzl", "find_cc_toolchain")
load("@rules_cc//cc/common:cc_common.bzl", "cc_common")
load("@rules_cc//cc/common:cc_info.bzl", "CcInfo")

def cc_library_info(
        ctx,
        compilation_context,
        srcs,
        objects = [],
        copts = [],
        inputs = [],
        static_libraries = [],
        linkopts = [],
        alwayslink = False,
        deps = []):
    """Compiles and archives a library.

    Args:
      ctx: the context of a rule that uses the C++ toolchain and the `cpp` fragment.
      compilation_context: what dependents compile with.
      srcs: sources that include nothing.
      objects: position-independent object files to add.
      copts: flags for srcs.
      inputs: other files that compiling srcs reads.
      static_libraries: archives to link after this library.
      linkopts: flags for programs that link it.
      alwayslink: whether to link it even if nothing refers to it.
      deps: the CcInfo of each library that it needs.

    Returns:
      A CcInfo, and the library's files.
    """
    toolchain = find_cc_toolchain(ctx)
    features = cc_common.configure_features(
        ctx = ctx,
        cc_toolchain = toolchain,
        requested_features = ctx.features,
        unsupported_features = ctx.disabled_features,
    )
    common = dict(actions = ctx.actions, feature_configuration = features, cc_toolchain = toolchain)
    _, compiled = cc_common.compile(
        name = ctx.label.name,
        srcs = srcs,
        user_compile_flags = copts,
        additional_inputs = inputs,
        **common
    )
    given = cc_common.create_compilation_outputs(objects = depset(objects), pic_objects = depset(objects))
    prebuilt = cc_common.create_linker_input(
        owner = ctx.label,
        libraries = depset(
            [cc_common.create_library_to_link(static_library = archive, **common) for archive in static_libraries],
        ),
        user_link_flags = depset(linkopts),
    )
    linking_context, outputs = cc_common.create_linking_context_from_compilation_outputs(
        name = ctx.label.name,
        compilation_outputs = cc_common.merge_compilation_outputs(compilation_outputs = [compiled, given]),
        linking_contexts = [dep.linking_context for dep in deps] + [
            cc_common.create_linking_context(linker_inputs = depset([prebuilt])),
        ],
        alwayslink = alwayslink,
        disallow_dynamic_library = True,
        **common
    )
    library = outputs.library_to_link
    own = CcInfo(compilation_context = compilation_context, linking_context = linking_context)
    info = cc_common.merge_cc_infos(
        direct_cc_infos = [own],
        cc_infos = [CcInfo(compilation_context = dep.compilation_context) for dep in deps],
    )
    archives = [library.pic_static_library or library.static_library] if library else []
    return info, archives
