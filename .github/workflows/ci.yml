name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    container:
      # .ci/run installs Debian's Chromium and PostgreSQL, as root.
      image: golang:1.26-bookworm
      # The live tests run in a network namespace of their own, which takes the two capabilities.
      # The tests that kill processes need an init to reap the orphans.
      options: --init --cap-add SYS_ADMIN --cap-add NET_ADMIN --shm-size 1g
    env:
      DEBIAN_FRONTEND: noninteractive
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # .ci/changelog compares with the last release
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - name: Own the checkout, since git refuses another user's
        run: chown -R root:root .
      - run: .ci/run
