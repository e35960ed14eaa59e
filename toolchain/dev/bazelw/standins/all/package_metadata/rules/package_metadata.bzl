"""Stand-in."""

def package_metadata(name, visibility = None, **_kwargs):
    native.filegroup(name = name, visibility = visibility, applicable_licenses = [])
