"""Stand-in."""

xcode_config = rule(lambda ctx: [])
