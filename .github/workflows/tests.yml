name: Tests

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      # AppArmor would keep both bubblewrap and Chromium from making their sandboxes.
      - name: Allow user namespaces
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      # With nobody to ask, the test command installs no system package itself.
      - name: Install the system packages
        run: >-
          sudo "$(command -v python)" -B -c
          "import pathlib, system_needs as needs, system_packages as packages;
          note = pathlib.Path('/tmp/not-installed');
          missing = packages.unmet(needs.needs_of('test', lacks_pip=False), note);
          missing and packages.install(missing, note)"
        working-directory: packaging
      - run: ./packaging/test

  macos:
    runs-on: macos-15
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: The sandbox's promises
        run: ./packaging/test tests/sandbox/test_promises.py
      - name: The host side
        if: ${{ !cancelled() }}
        run: ./packaging/test tests/end_to_end/portable
      - name: The doctor
        if: ${{ !cancelled() }}
        run: ./packaging/run doctor --json
      - name: The self-test, with each agent
        if: ${{ !cancelled() }}
        run: ./packaging/run doctor --self-test --install-agents

  windows:
    runs-on: windows-2025
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: ./.github/install-wsl.ps1
      - name: The sandbox's promises
        run: python packaging\test tests/sandbox/test_promises.py
      - name: The host side
        if: ${{ !cancelled() }}
        run: python packaging\test tests/end_to_end/portable
      - name: The doctor
        if: ${{ !cancelled() }}
        run: python packaging\run doctor --json
      - name: The self-test, with each agent
        if: ${{ !cancelled() }}
        run: python packaging\run doctor --self-test --install-agents
