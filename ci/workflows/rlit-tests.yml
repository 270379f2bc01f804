# Runs the tests in shards on each platform. On a pull request, the job `verdict` fails if a
# failure is new. On main, the job `record` adds the run to the history, which lives in the cache.
#
# Copy it to .github/workflows/. Replace OWNER and REF, the matrix, the build step and the tests.
name: Tests

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: tests-${{ github.event.pull_request.number || github.sha }}
  cancel-in-progress: true

jobs:
  # The cache can change while shards start, and they must all balance by the same times.
  times:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/cache/restore@v4
        with:
          path: rlit-history
          key: rlit-history
          restore-keys: rlit-history-
      - run: mkdir -p rlit-history/latest && touch rlit-history/latest/empty
      - uses: actions/upload-artifact@v4
        with:
          name: rlit-times
          path: rlit-history/latest
          overwrite: true
          retention-days: 7

  test:
    name: ${{ matrix.platform.name }} (${{ matrix.shard }}/2)
    needs: times
    strategy:
      fail-fast: false
      matrix:
        platform:
          - { name: Linux x64, runner: ubuntu-latest }
          - { name: Windows x64, runner: windows-latest }
          - { name: macOS ARM64, runner: macos-latest }
          # A pull request's code runs here, so use a machine that is made anew for each job.
          - { name: Linux GPU, runner: linux-gpu }
        shard: [1, 2]
    runs-on: ${{ matrix.platform.runner }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v4
        with:
          name: rlit-times
          path: ${{ runner.temp }}/rlit-times
      - name: Build
        run: cmake -S . -B build && cmake --build build
        shell: bash
      - uses: OWNER/rlit/ci/action@REF
        with:
          # On main, a sample of the passes is run again with cold starts.
          tests: |
            build/test
            --verify-warm=${{ github.event_name == 'push' && 100 || 0 }}
          platform: ${{ matrix.platform.name }}
          shard: ${{ matrix.shard }}
          shards: 2
          shard-times: ${{ runner.temp }}/rlit-times
          fail: ${{ github.event_name == 'push' }}

  # The check to require. A shard that left no results fails it too.
  verdict:
    if: always() && github.event_name == 'pull_request'
    needs: test
    runs-on: ubuntu-latest
    steps:
      # Deep enough to reach a recorded commit while main's latest runs are unfinished.
      - uses: actions/checkout@v4
        with:
          fetch-depth: 30
          persist-credentials: false
      - uses: OWNER/rlit/ci/action@REF
      - uses: actions/download-artifact@v4
        with:
          pattern: rlit-results-*
          path: ${{ runner.temp }}/results
      - uses: actions/cache/restore@v4
        with:
          path: rlit-history
          key: rlit-history
          restore-keys: rlit-history-
      - name: Judge the results
        run: |
          input=("$RUNNER_TEMP/results" --history rlit-history/history.db
            --expect "Linux x64" --expect "Windows x64" --expect "macOS ARM64" --expect "Linux GPU")
          rlit report --output "$RUNNER_TEMP/report.html" "${input[@]}"
          rlit premerge comment --combined --fail-on new "${input[@]}"
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: report
          path: ${{ runner.temp }}/report.html
          overwrite: true

  # A pull request can read main's caches but cannot write them.
  record:
    if: ${{ !cancelled() && github.event_name == 'push' }}
    needs: test
    runs-on: ubuntu-latest
    concurrency: rlit-history
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 30
          persist-credentials: false
      - uses: OWNER/rlit/ci/action@REF
      - uses: actions/cache/restore@v4
        with:
          path: rlit-history
          key: rlit-history
          restore-keys: rlit-history-
      - run: rm -rf rlit-history/latest
      - uses: actions/download-artifact@v4
        with:
          pattern: rlit-results-*
          path: rlit-history/latest
      - run: rlit premerge record --history rlit-history/history.db rlit-history/latest
      # One platform without results must not cost the others their record.
      - if: ${{ !cancelled() && hashFiles('rlit-history/history.db') != '' }}
        uses: actions/cache/save@v4
        with:
          path: rlit-history
          key: rlit-history-${{ github.run_id }}-${{ github.run_attempt }}
