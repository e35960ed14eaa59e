"""Debian's version needs struct methods that Bazel has dropped."""

def _to_dict(value):
    return {field: getattr(value, field) for field in dir(value) if field not in ("to_json", "to_proto")}

structs = struct(to_dict = _to_dict)
