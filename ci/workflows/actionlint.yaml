# Copy it to .github/. It names the runners that are not GitHub's own.
self-hosted-runner:
  labels: [linux-gpu]

paths:
  "**/rlit-*.yml":
    # actionlint 1.7.12 does not know this key of GitHub's.
    ignore: ['unexpected key "queue" for "concurrency" section']
