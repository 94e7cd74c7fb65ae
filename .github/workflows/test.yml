name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: test-${{ github.ref }}
  cancel-in-progress: true

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: mamba-org/setup-micromamba@v2
      - name: Allow user namespaces, which Ubuntu restricts and the sandbox's tests need
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      # Some tests run as root and then as an ordinary user, and a skipped test fails .ci/run.
      - name: Test and lint
        run: |
          sudo git config --system --add safe.directory "$PWD"
          sudo env "PATH=$PATH" CI=true .ci/run

  macos:
    runs-on: macos-15
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - name: Install what the tests drive
        run: brew install tmux luajit fish ripgrep fd jj
      # The tests that need Linux, npm packages or Harbor skip.
      - name: Test
        run: make test
