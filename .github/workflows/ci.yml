name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
    - uses: actions/checkout@v7
      with:
        persist-credentials: false
    - uses: actions/setup-go@v7
      with:
        go-version: 1.26.x
        cache-dependency-path: '**/go.sum'
    - name: Keep the control plane and the tools
      uses: actions/cache@v6
      with:
        path: ~/.cache/nave
        key: nave-${{ runner.arch }}-${{ hashFiles('Makefile', 'e2e/controlplane/*') }}
    - uses: mamba-org/setup-micromamba@v2
      with:
        init-shell: none
    - run: bash .ci/run
      env:
        # Ubuntu packages Chromium only as a snap, and lets only the runner's Chrome have a sandbox.
        CHROMIUM: google-chrome
    - name: Keep the logs
      if: failure()
      uses: actions/upload-artifact@v7
      with:
        name: check-logs
        path: /tmp/nave-e2e-*/clusters/**/*.log
        if-no-files-found: ignore
        retention-days: 7

  agents:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
    - uses: actions/checkout@v7
      with:
        persist-credentials: false
    - uses: actions/setup-go@v7
      with:
        go-version: 1.26.x
        cache-dependency-path: '**/go.sum'
    - name: Take the control plane and the tools
      uses: actions/cache/restore@v6
      with:
        path: ~/.cache/nave
        key: nave-${{ runner.arch }}-${{ hashFiles('Makefile', 'e2e/controlplane/*') }}
    - run: make e2e-agents

  kind:
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    steps:
    - uses: actions/checkout@v7
      with:
        persist-credentials: false
    - uses: actions/setup-go@v7
      with:
        go-version: 1.26.x
        cache-dependency-path: '**/go.sum'
    - name: Allow for many nodes
      run: sudo sysctl fs.inotify.max_user_instances=8192 fs.inotify.max_user_watches=1048576
    - run: make e2e-kind SMALL=1
    - name: Keep the logs
      if: failure()
      uses: actions/upload-artifact@v7
      with:
        name: kind-logs
        path: /tmp/nave-e2e-*/clusters/**/*.log
        if-no-files-found: ignore
        retention-days: 7
