# Fails, and so notifies you, when the site's publication is broken or stale.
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
          url: http://site.invalid/state/publication.json
          max-age: 16h # the hourly skip-idle of 12h, and time for runs that are late or dropped
