# Made from efgit.toml by efgit init, which keeps this file up to date until you edit it. 5fa64c63e2e8eac3
# Fails, and so notifies you, when the site's publication is broken, or that of any ref is stale.
name: efgit monitor

on:
  schedule:
    - cron: "7 */3 * * *"
  workflow_dispatch:

permissions: {}

jobs:
  verify:
    runs-on: ubuntu-latest
    steps:
      - name: Check each ref
        uses: acme/efgit@0123456789012345678901234567890123456789 # v1
        with:
          command: verify
          cache-binary: true
          url: https://acme.github.io/game/publication.json
          label: |
            main
          max-age: 16h # skip-idle, and time for runs that are late or dropped
