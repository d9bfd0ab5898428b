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
      - uses: acme/efgit@v1
        with:
          command: verify
          url: https://acme.github.io/game/publication.json
          label: |
            main
          max-age: 16h # the hourly skip-idle of 12h, and time for runs that are late or dropped
