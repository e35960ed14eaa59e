"""Architectures, and rules_cuda's syntax for lists of them."""

load(":flags.bzl", "setting")

ARCHS = ["sm_80", "sm_86", "sm_89", "sm_90", "sm_90a"]

def _known(name, prefix):
    arch = "sm_" + name.removeprefix(prefix)
    if not name.startswith(prefix) or arch not in ARCHS:
        fail("unknown architecture '{}'; use one of: {}".format(name, ", ".join([prefix + a[3:] for a in ARCHS])))
    return arch

def _parse_group(group):
    """Returns (architecture, architecture of its PTX) pairs for "compute_80:sm_80,sm_86" or "sm_80,sm_86"."""
    virtual, _, codes = group.rpartition(":")
    pairs = []
    for code in codes.split(","):
        code = code.strip()
        if code.startswith("compute_") or code.startswith("lto_"):
            fail(("'{}' asks for code that the driver would finish compiling, and only machine code is built; " +
                  "remove it from '{}' and name each sm_ architecture to run on").format(code, group))
        arch = _known(code, "sm_")
        ptx = _known(virtual.strip(), "compute_") if virtual else arch
        if ARCHS.index(ptx) > ARCHS.index(arch):
            fail("'{}' builds {} from newer PTX; use compute_{} or older".format(group, arch, arch[3:]))
        pairs.append((arch, ptx))
    return pairs

def selected_archs(ctx):
    """Says which architectures a target is built for.

    Args:
      ctx: the context of a rule with the attributes of ARCH_ATTRS.

    Returns:
      A dict from each architecture, in the order given, to that of its PTX.
    """
    if ctx.attr.arch and ctx.attr.archs:
        fail("set either arch or archs, not both")
    groups = [ctx.attr.arch] if ctx.attr.arch else setting(ctx, "archs")
    return parse_archs(groups if type(groups) == "string" else ";".join(groups))

def parse_archs(text):
    """Reads a list such as "compute_80:sm_80,sm_86;sm_90".

    Args:
      text: the list.

    Returns:
      A dict from each architecture, in the order given, to that of its PTX.
    """
    archs = {}
    for group in text.split(";"):
        for arch, ptx in _parse_group(group) if group.strip() else []:
            if archs.setdefault(arch, ptx) != ptx:
                fail("'{}' builds {} in two ways; keep one".format(text, arch))
    if not archs:
        fail("no architecture is given; name one, such as sm_86")
    return archs

ARCH_ATTRS = {
    "arch": attr.string(
        doc = "The architecture: `sm_80`, `sm_86`, `sm_89`, `sm_90` or `sm_90a`. " +
              "With neither this nor `archs`, `--@rules_cubin//rules:archs` decides, which is `sm_86` by default.",
    ),
    "archs": attr.string_list(
        doc = "Several architectures, such as `[\"sm_86\", \"sm_90\"]` or `[\"compute_80:sm_80,sm_86\"]`.",
    ),
    "_archs": attr.label(default = "//rules:archs"),
}
