# Runs the tests in shards on each platform. Require the job `verdict`: on a pull request and in a
# merge queue it fails if a failure is new. On main, the job `record` adds the run to the history,
# which lives in the cache.
#
# Copy it to .github/workflows/. Replace OWNER and REF, the platforms, the build and the tests.
name: Tests

on:
  pull_request:
  merge_group:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: tests-${{ github.event_name }}-${{ github.event.pull_request.number || github.sha }}
  cancel-in-progress: true

env:
  # Empty outside a merge queue, where rlit finds the base itself.
  BASE: ${{ github.event.merge_group.base_sha }}

jobs:
  # The cache can change while shards start, and they must all balance by the same times.
  times:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/cache/restore@v6
        with:
          path: rlit-history
          key: rlit-history
          restore-keys: rlit-history-
      - run: mkdir -p rlit-history/latest && touch rlit-history/latest/empty
      - uses: actions/upload-artifact@v7
        with:
          name: rlit-times
          path: rlit-history/latest
          overwrite: true
          retention-days: 30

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
      # Advice reads what main's latest commits edit.
      - uses: actions/checkout@v7
        with:
          fetch-depth: 1000
          persist-credentials: false
      - uses: actions/download-artifact@v8
        with:
          name: rlit-times
          path: ${{ runner.temp }}/rlit-times
      - id: rlit
        uses: OWNER/rlit/ci/action@REF
        with:
          build: cmake -S . -B build && cmake --build build
          # On main, a sample of the passes is run again with cold starts.
          tests: |
            build/test
            --verify-warm=${{ github.event_name == 'push' && 100 || 0 }}
          platform: ${{ matrix.platform.name }}
          shard: ${{ matrix.shard }}
          shards: 2
          shard-times: ${{ runner.temp }}/rlit-times
          reruns: 5
          fail: ${{ github.event_name == 'push' }}
      - if: github.event_name != 'push'
        uses: actions/cache/restore@v6
        with:
          path: rlit-history
          key: rlit-history
          restore-keys: rlit-history-
          enableCrossOsArchive: true
      # This job fails for its own new failures, so that "Re-run failed jobs" runs these tests again.
      - name: Judge this shard
        if: github.event_name != 'push'
        shell: bash
        env:
          RESULTS: ${{ steps.rlit.outputs.results }}
        run: |
          # `verdict` writes the summary and the annotations.
          unset GITHUB_STEP_SUMMARY GITHUB_ACTIONS
          rlit premerge comment --partial --only-new --fail-on new "$RESULTS" \
            --history rlit-history/history.db --strict ${BASE:+--base "$BASE"}

  # GitHub counts a skipped check as passed, so this job runs whatever happens.
  verdict:
    if: always()
    needs: test
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 1000
          persist-credentials: false
      - uses: OWNER/rlit/ci/action@REF
      - uses: actions/download-artifact@v8
        with:
          pattern: rlit-results-*
          path: ${{ runner.temp }}/results
      - uses: actions/cache/restore@v6
        with:
          path: rlit-history
          key: rlit-history
          restore-keys: rlit-history-
      - name: Judge the results
        run: |
          mkdir -p "$RUNNER_TEMP/results"
          input=("$RUNNER_TEMP/results" --expect "Linux x64" --expect "Windows x64" --expect "macOS ARM64" --expect "Linux GPU")
          if [ "$GITHUB_EVENT_NAME" != push ]; then
            input+=(--history rlit-history/history.db --strict ${BASE:+--base "$BASE"})
          fi
          rlit report --output "$RUNNER_TEMP/report.html" "${input[@]}"
          rlit premerge comment --combined --fail-on new "${input[@]}"
      - if: always()
        uses: actions/upload-artifact@v7
        with:
          name: report
          path: ${{ runner.temp }}/report.html
          overwrite: true
      # Results can look whole though their job then failed, or be left from an earlier attempt.
      - name: Require that every shard succeeded
        if: always() && needs.test.result != 'success'
        env:
          RESULT: ${{ needs.test.result }}
        run: |
          echo "::error::The result of the test jobs is: $RESULT"
          exit 1

  # A pull request can read main's caches but cannot write them.
  record:
    if: ${{ !cancelled() && github.event_name == 'push' }}
    needs: test
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      actions: read
      contents: read
    # One at a time. Without `queue`, GitHub would cancel all but the last of those that wait.
    concurrency:
      group: rlit-history
      queue: max
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 200
          persist-credentials: false
      - uses: OWNER/rlit/ci/action@REF
      - id: restore
        uses: actions/cache/restore@v6
        with:
          path: rlit-history
          key: rlit-history
          restore-keys: rlit-history-
      # A restore that fails looks like a miss, and a new history would then hide the old one.
      - name: Start a history only if there is none
        if: steps.restore.outputs.cache-matched-key == ''
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          count=$(gh api "repos/$GITHUB_REPOSITORY/actions/caches?key=rlit-history-&ref=$GITHUB_REF" --jq .total_count)
          if [ "$count" != 0 ]; then
            echo "::error::The history is in the cache, but was not restored. Run this job again, or delete the rlit-history caches to start anew."
            exit 1
          fi
          echo "::warning::The cache has no history, so this run starts one."
      - run: rm -rf rlit-history/latest
      - uses: actions/download-artifact@v8
        with:
          pattern: rlit-results-*
          path: rlit-history/latest
      - id: record
        run: rlit premerge record --history rlit-history/history.db rlit-history/latest
      # One platform without results must not cost the others their record.
      - id: save
        if: ${{ !cancelled() && steps.record.outcome != 'skipped' && hashFiles('rlit-history/history.db') != '' }}
        uses: actions/cache/save@v6
        with:
          path: rlit-history
          key: rlit-history-${{ github.run_id }}-${{ github.run_attempt }}
      # A save that fails only warns.
      - name: Check that the history was saved
        if: ${{ !cancelled() && steps.save.outcome == 'success' }}
        uses: actions/cache/restore@v6
        with:
          path: rlit-history
          key: rlit-history-${{ github.run_id }}-${{ github.run_attempt }}
          lookup-only: true
          fail-on-cache-miss: true
