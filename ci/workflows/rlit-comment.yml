# Comments on the pull request when its tests have ended, also if it comes from a fork.
#
# This workflow has a token that can write, so it never checks out or runs the pull request's code.
# The artifacts are only data: rlit writes the Markdown itself, and finds the pull request from
# GitHub's event.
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

concurrency: comment-${{ github.event.workflow_run.head_repository.id }}-${{ github.event.workflow_run.head_branch }}

jobs:
  comment:
    if: github.event.workflow_run.event == 'pull_request' && github.event.workflow_run.conclusion != 'cancelled'
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      # The default branch, for the order of its commits.
      - uses: actions/checkout@v4
        with:
          fetch-depth: 200
          sparse-checkout: .github
          persist-credentials: false
      - uses: OWNER/rlit/ci/action@REF
      - uses: actions/cache/restore@v4
        with:
          path: rlit-history
          key: rlit-history
          restore-keys: rlit-history-
      # Outside the workspace, where it can replace nothing.
      - uses: actions/download-artifact@v4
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
          gh api "repos/$GITHUB_REPOSITORY/compare/$GITHUB_SHA...$HEAD_SHA" --jq '.files[].filename' > "$RUNNER_TEMP/changed"
          rlit premerge post "$RUNNER_TEMP/results" \
            --history rlit-history/history.db --changed-files "$RUNNER_TEMP/changed" \
            --expect "Linux x64" --expect "Windows x64" --expect "macOS ARM64" --expect "Linux GPU"
