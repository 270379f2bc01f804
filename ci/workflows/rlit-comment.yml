# Comments on the pull request when its tests have ended, also if it comes from a fork.
#
# This workflow has a token that can write, so it never checks out or runs the pull request's code.
# The artifacts and the commits are only data: rlit writes the Markdown itself, and finds the pull
# request from GitHub's event.
#
# Copy it to .github/workflows/. Replace OWNER and REF, and the platforms.
name: Comment

on:
  workflow_run:
    workflows: [Tests]
    types: [completed]

permissions:
  actions: read
  contents: read
  pull-requests: write

# Without `queue`, an older run's job could take the place of a newer one's that waits.
concurrency:
  group: comment-${{ github.event.workflow_run.head_repository.id }}-${{ github.event.workflow_run.head_branch }}
  queue: max

jobs:
  # Also for a run that was cancelled or timed out, since the last comment may be green.
  comment:
    if: github.event.workflow_run.event == 'pull_request' && github.event.workflow_run.conclusion != 'action_required'
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      # The default branch. Advice reads what its latest commits edit.
      - uses: actions/checkout@v7
        with:
          fetch-depth: 1000
          persist-credentials: false
      - uses: OWNER/rlit/ci/action@REF
      - uses: actions/cache/restore@v6
        with:
          path: rlit-history
          key: rlit-history
          restore-keys: rlit-history-
      # Outside the workspace, where it can replace nothing.
      - uses: actions/download-artifact@v8
        with:
          pattern: rlit-results-*
          path: ${{ runner.temp }}/results
          run-id: ${{ github.event.workflow_run.id }}
          github-token: ${{ github.token }}
      - name: Post
        env:
          GITHUB_TOKEN: ${{ github.token }}
          HEAD_SHA: ${{ github.event.workflow_run.head_sha }}
        run: |
          # git tells all that the change edits, where GitHub's comparison stops at 300 files.
          git -c credential.helper='!gh auth git-credential' fetch --quiet --no-tags --depth 1000 origin "$HEAD_SHA" ||
            echo "::warning::The pull request's commit could not be fetched."
          mkdir -p "$RUNNER_TEMP/results"
          rlit premerge post "$RUNNER_TEMP/results" --history rlit-history/history.db --strict \
            --expect "Linux x64" --expect "Windows x64" --expect "macOS ARM64" --expect "Linux GPU"
