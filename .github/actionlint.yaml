self-hosted-runner:
  # It is GitHub's own, and newer than actionlint's list.
  labels: [xcode-27]
