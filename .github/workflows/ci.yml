name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

# The checks of .ci/run, side by side, but for those on real data. Each make target installs the
# Python packages that it needs.
jobs:
  make:
    name: ${{ matrix.target }} on ${{ matrix.system }}
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-24.04]
        target: [lint, test, test-slow, regress, test-kills, test-docs, test-install]
        include:
          - { system: macos-15, target: test }
    runs-on: ${{ matrix.system }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/install
      - run: make ${{ matrix.target }}

  pages:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/install
      - name: Install pdflatex
        run: |
          sudo apt-get update
          sudo apt-get install --yes --no-install-recommends texlive-latex-base texlive-latex-recommended
      - name: Require the tools
        run: |
          chromium --version  # the runner's image has it
          pdflatex --version
      - run: make test-pages

  cluster:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/install
      - name: Allow the network namespace that the test runs in
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: make test-cluster
