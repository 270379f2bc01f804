name: rlit
description: Installs rlit and, if given tests, runs one shard of them and uploads its results.

inputs:
  tests:
    description: The tests and any flags for rlit, one argument a line. Without it, rlit is only installed.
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
    description: Whether a failing test fails this step. Say false if a later job judges the results.
    default: "true"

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
      uses: actions/cache/restore@v4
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
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/rlit
        key: ${{ steps.cache.outputs.cache-primary-key }}

    - id: run
      if: inputs.tests != ''
      shell: bash
      # Inputs arrive as variables, so that the shell never reads them as code.
      env:
        TESTS: ${{ inputs.tests }}
        PLATFORM: ${{ inputs.platform }}
        SHARD: ${{ inputs.shard }}
        SHARDS: ${{ inputs.shards }}
        SHARD_TIMES: ${{ inputs.shard-times }}
        FAIL: ${{ inputs.fail }}
      run: |
        echo "artifact=rlit-results-${PLATFORM//[^A-Za-z0-9]/-}-${SHARD//[^0-9]/}" >> "$GITHUB_OUTPUT"
        printf '%s\n' "$TESTS" > "$RUNNER_TEMP/rlit-arguments"
        [ "$FAIL" = true ] || echo --ignore-fail >> "$RUNNER_TEMP/rlit-arguments"
        rlit -sv "--platform=$PLATFORM" --results "$RUNNER_TEMP/results.jsonl" \
          --num-shards "$SHARDS" --run-shard "$SHARD" --shard-times "$SHARD_TIMES" "@$RUNNER_TEMP/rlit-arguments"

    - if: always() && steps.run.outputs.artifact != ''
      uses: actions/upload-artifact@v4
      with:
        name: ${{ steps.run.outputs.artifact }}
        path: ${{ runner.temp }}/results.jsonl
        overwrite: true
        retention-days: 7
