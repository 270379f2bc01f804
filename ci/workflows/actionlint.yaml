# Copy it to .github/. It names the runners that are not GitHub's own.
self-hosted-runner:
  labels: [linux-gpu]
