name: Nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:
  # For publish.yml, which publishes the artifact `package`.
  workflow_call:

permissions:
  contents: read

jobs:
  full:
    runs-on: ubuntu-24.04
    timeout-minutes: 300
    container:
      image: node:20-bookworm
      # The tests make namespaces, and leave orphans to be reaped.
      options: --privileged --init
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: git config --system --add safe.directory '*'
      - run: .ci/run full

  linux:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm]
        node: [20, 22, 24]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: ${{ matrix.node }}
          cache: npm
      - run: |
          sudo apt-get update
          sudo apt-get install -y --no-install-recommends \
            gpg-agent iproute2 lsof nginx-light openssh-client redis-server strace tini tmux vim-tiny
      - name: Let the tests' other users reach the checkout
        run: chmod o+x "$HOME"
      - run: npm ci
      - name: Test as root, so that nothing skips
        timeout-minutes: 30
        run: sudo env "PATH=$PATH" npm run test:full

  package:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
          cache: npm
      - uses: mlugg/setup-zig@v2
        with:
          version: 0.15.2
      - run: npm ci
      - run: npm run prebuilds
        env:
          PROCGUARD_WERROR: 1
      - name: Name the repository, which provenance needs
        run: npm pkg set repository.type=git "repository.url=git+$GITHUB_SERVER_URL/$GITHUB_REPOSITORY.git"
      - run: npm pack
      - name: Test that tarball
        run: |
          PROCGUARD_TARBALL=$(echo procguard-*.tgz) \
            node --test --test-concurrency=1 test/package/release/{tarball,all-targets}.mjs
      - uses: actions/upload-artifact@v4
        with:
          name: package
          path: procguard-*.tgz
          if-no-files-found: error

  portable:
    needs: package
    strategy:
      fail-fast: false
      matrix:
        # xcode-27 is the label of macOS 27.
        os: [windows-2022, windows-11-arm, macos-15, macos-15-intel, macos-26, xcode-27]
        node: [20, 24]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 50
    env:
      PROCGUARD_TESTS: full
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: ${{ matrix.node }}
          cache: npm
      - uses: actions/download-artifact@v4
        with:
          name: package
      - run: npm ci --ignore-scripts
      - name: Test the binaries that are published
        timeout-minutes: 15
        run: |
          tar -xzf procguard-*.tgz --strip-components=1 package/dist package/prebuilds
          node --test --test-timeout=300000 test/portable/*.portable.mjs
      - name: Test the source build
        if: ${{ !cancelled() }}
        timeout-minutes: 25
        run: |
          rm -r prebuilds/*/
          npm run build:native
          node --test --test-timeout=300000 test/portable/*.portable.mjs
