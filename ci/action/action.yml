name: rlit
description: Installs rlit and, if given tests, builds, runs one shard of them and uploads its results.

inputs:
  tests:
    description: The tests and any flags for rlit, one argument a line. Without it, rlit is only installed.
    default: ""
  build:
    description: Bash commands to run before the tests. If they fail, their log is uploaded for the comment.
    default: ""
  platform:
    description: The label of the results, such as "Linux x64". Needed with tests.
    default: ""
  shard:
    description: Which shard to run, from 1.
    default: "1"
  shards:
    description: How many shards there are.
    default: "1"
  shard-times:
    description: A folder of earlier results that balances the shards. Every shard must get the same.
    default: no-shard-times
  fail:
    description: Whether a failing test fails this step. Say false if a later step judges the results.
    default: "true"
  reruns:
    description: How often to run a failed test again, which tells a flake from a regression.
    default: "0"

outputs:
  results:
    description: The folder of this shard's results.
    value: ${{ runner.temp }}/rlit-results

runs:
  using: composite
  steps:
    - id: source
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH/../.."
        digest=$(find Cargo.toml Cargo.lock filecheck harness -type f | LC_ALL=C sort | git hash-object --stdin-paths | git hash-object --stdin)
        echo "digest=$digest" >> "$GITHUB_OUTPUT"
        echo "$RUNNER_TEMP/rlit/bin" >> "$GITHUB_PATH"

    - id: cache
      uses: actions/cache/restore@v6
      with:
        path: ${{ runner.temp }}/rlit
        key: rlit-program-${{ runner.os }}-${{ runner.arch }}-${{ env.ImageOS }}-${{ steps.source.outputs.digest }}

    - if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH/../.."
        cargo install --locked --path harness --bin rlit --root "$RUNNER_TEMP/rlit"

    # Saved now and not at the job's end, when the tests could have changed it.
    - if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v6
      with:
        path: ${{ runner.temp }}/rlit
        key: ${{ steps.cache.outputs.cache-primary-key }}

    # Inputs arrive as variables, so that the shell never reads them as code.
    - id: prepare
      if: inputs.tests != ''
      shell: bash
      env:
        PLATFORM: ${{ inputs.platform }}
        SHARD: ${{ inputs.shard }}
      run: |
        rm -rf "$RUNNER_TEMP/rlit-results"
        mkdir "$RUNNER_TEMP/rlit-results"
        echo "artifact=rlit-results-${PLATFORM//[^A-Za-z0-9]/-}-${SHARD//[^0-9]/}" >> "$GITHUB_OUTPUT"

    - if: inputs.tests != '' && inputs.build != ''
      shell: bash
      env:
        BUILD: ${{ inputs.build }}
        PLATFORM: ${{ inputs.platform }}
      run: |
        log=$RUNNER_TEMP/rlit-build.log results=$RUNNER_TEMP/rlit-results status=0
        bash -eo pipefail -c "$BUILD" 2>&1 | tee "$log" || status=$?
        [ "$status" != 0 ] || exit 0
        if grep -aq '^FAILED: ' "$log"; then
          cp "$log" "$results/build.log"
        else
          # rlit reads ninja's logs, so any other tool's is given the shape of one failed step.
          { echo "FAILED: [code=$status] build"; echo "${BUILD//$'\n'/; }"; tail -n 200 "$log"; } > "$results/build.log"
        fi
        # A run that finds no test still writes the platform and the commit, which the log lacks.
        rlit "--platform=$PLATFORM" --results "$results/results.jsonl" "$RUNNER_TEMP/no-tests" 2> /dev/null || true
        exit "$status"

    - if: inputs.tests != ''
      shell: bash
      env:
        TESTS: ${{ inputs.tests }}
        PLATFORM: ${{ inputs.platform }}
        SHARD: ${{ inputs.shard }}
        SHARDS: ${{ inputs.shards }}
        SHARD_TIMES: ${{ inputs.shard-times }}
        FAIL: ${{ inputs.fail }}
        RERUNS: ${{ inputs.reruns }}
      run: |
        results=$RUNNER_TEMP/rlit-results/results.jsonl status=0
        printf '%s\n' "$TESTS" > "$RUNNER_TEMP/rlit-arguments"
        [ "$FAIL" = true ] || echo --ignore-fail >> "$RUNNER_TEMP/rlit-arguments"
        rlit -sv "--platform=$PLATFORM" --results "$results" \
          --num-shards "$SHARDS" --run-shard "$SHARD" --shard-times "$SHARD_TIMES" "@$RUNNER_TEMP/rlit-arguments" || status=$?
        if [ "$status" -le 1 ] && [ "$RERUNS" != 0 ]; then
          rlit premerge rerun --times "$RERUNS" "$results"
        fi
        exit "$status"

    # Kept for as long as GitHub lets the other shards be run again.
    - if: always() && steps.prepare.outputs.artifact != ''
      uses: actions/upload-artifact@v7
      with:
        name: ${{ steps.prepare.outputs.artifact }}
        path: ${{ runner.temp }}/rlit-results
        overwrite: true
        retention-days: 30
