name: Gate

on:
  push:
  pull_request:

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    container:
      image: node:20-bookworm
      # The tests make namespaces, and leave orphans to be reaped.
      options: --privileged --init
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: git config --system --add safe.directory '*'
      - run: .ci/run
