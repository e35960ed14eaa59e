"""Stand-in."""

PackageMetadataInfo = provider("Never provided.", fields = [])
