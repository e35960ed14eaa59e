version: "2"
run:
  allow-parallel-runners: true
  build-tags: [bazel, corpus, dropin, exhaustive, nvidia, stress]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
linters:
  enable: [gocyclo, lll]
  settings:
    gocyclo:
      min-complexity: 25
