name: Check

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:
  schedule:
    - cron: "17 3 * * 1"

permissions:
  contents: read

jobs:
  tests:
    name: Lint and tests, with the slow ones once a week
    runs-on: ubuntu-latest
    timeout-minutes: 90
    env:
      PYBIOMASS_TEST_SLOW: ${{ github.event_name == 'schedule' && '1' || '' }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - uses: mamba-org/setup-micromamba@v2
      - uses: browser-actions/setup-chrome@v2
        id: chrome
      - name: Offer the browser under the name that the tests look for
        env:
          CHROME: ${{ steps.chrome.outputs.chrome-path }}
        run: sudo ln -sf "$CHROME" /usr/local/bin/chromium
      - run: bash .ci/run

  python:
    name: Python ${{ matrix.python }} on ${{ matrix.system }}
    runs-on: ${{ matrix.system }}
    timeout-minutes: 40
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-latest, windows-latest, macos-15]
        python: ["3.14"]
        include:
          - system: macos-15-intel
            python: "3.13"
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - run: python -m pip install ".[cpu,dev]"
      - name: The demo, in a folder with an accent and a space
        run: |
          mkdir "$RUNNER_TEMP/Søren K"
          cd "$RUNNER_TEMP/Søren K"
          pybiomass doctor
          pybiomass demo
      - name: The tests of files and images
        env:
          PYBIOMASS_TEST_NO_R: "1"
        run: env -u CI python -m pytest -q tests/io tests/measuring tests/storage tests/pipeline/test_weighed.py

  r:
    name: R on ${{ matrix.system }}
    runs-on: ${{ matrix.system }}
    timeout-minutes: 40
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-latest, windows-latest, macos-15, macos-15-intel]
    defaults:
      run:
        shell: Rscript {0}
    steps:
      - uses: actions/checkout@v5
      - uses: r-lib/actions/setup-r@v2
        with:
          use-public-rspm: true
      - name: Install as the README says
        run: |
          install.packages("remotes")
          remotes::install_local("rbridge", force = TRUE)
      - name: The first call sets up its own Python
        run: |
          library(pybiomass)
          print(bm_doctor())
          bm_demo()
