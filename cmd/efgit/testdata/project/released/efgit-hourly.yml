# Folds each ref's database up to the chain's tip, and publishes it.
name: efgit hourly

on:
  schedule:
    - cron: "37 * * * *" # away from the top of the hour, when GitHub is busiest
  workflow_dispatch:

permissions: {}

env:
  EFGIT_BRANCH: gh-pages
  EFGIT_PREFIX: state
  EFGIT_SITE_URL: http://site.invalid/state/publication.json
  BUNDLE: dist/processor.js
  GH_REPO: ${{ github.repository }}

jobs:
  publish:
    strategy:
      fail-fast: false
      matrix:
        ref: [main, next] # list every build that people still run
    runs-on: ubuntu-latest
    concurrency: efgit-${{ matrix.ref }}
    permissions:
      contents: write
    env:
      COPY: efgit-db-${{ matrix.ref }}
      DB: file:${{ github.workspace }}/.efgit/indexer.db
    steps:
      - uses: actions/checkout@v6
        id: checkout
        with:
          ref: ${{ matrix.ref }}
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: lts/*
      - name: Build the bundle
        run: |
          fake-build
      - name: Restore the database
        id: cache
        uses: actions/cache/restore@v5
        with:
          path: .efgit
          key: efgit-db:${{ matrix.ref }}:${{ github.run_id }}.${{ github.run_attempt }}
          restore-keys: "efgit-db:${{ matrix.ref }}:"
      - name: Fall back on the daily copy
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          [ ! -s .efgit/indexer.db ] || exit 0
          rm -rf .efgit && mkdir .efgit
          if gh release download "$COPY" --dir "$RUNNER_TEMP/copies"; then
            copies=("$RUNNER_TEMP"/copies/*.tar.gz)
            tar -xzf "${copies[-1]}" -C .efgit
          else
            echo "::warning::Neither the cache nor a release has the database. Folding from nothing."
          fi
      - name: Fold
        id: fold
        # Stops the whole fold on a cancellation, or in time to save it before the job's six hours end.
        shell: timeout --signal=INT --kill-after=5s 5h bash -eo pipefail {0}
        env:
          ETH_NODE_URI: ${{ secrets.ETH_NODE_URI }}
        run: |
          fake-fold
      - name: Save the database, even half folded
        if: always() && steps.fold.outcome != 'skipped'
        uses: actions/cache/save@v5
        with:
          path: .efgit
          key: ${{ steps.cache.outputs.cache-primary-key }}
      - name: Publish
        uses: acme/efgit@v1
        with:
          processor: ${{ env.BUNDLE }}
          source-commit: ${{ steps.checkout.outputs.commit }}
          skip-idle: 12h
          seed: true
          seed-every: 24h
          tolerate: older-cut # another ref with the same bundle was quicker
      - name: Keep a daily copy of the database in a draft release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          today=$(date -u +%F).tar.gz
          old=$(gh release view "$COPY" --json assets --jq '.assets[].name') || old=none
          [[ $old != *"$today"* ]] || exit 0
          tar -czf "$today" -C .efgit .
          if [ "$old" = none ]; then
            gh release create "$COPY" "$today" --draft --title "$COPY" --notes "The indexer's database."
          else
            gh release upload "$COPY" "$today"
            for name in $old; do gh release delete-asset "$COPY" "$name" --yes; done
          fi

  serve:
    needs: publish
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    permissions:
      contents: write
      pages: write # to ask for a build
    steps:
      - name: Prune superseded bodies, which history keeps
        uses: acme/efgit@v1
        with:
          command: prune
          older-than: 7d
      - name: Ask Pages for a build, which a push with this token may not start
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh api --silent -X POST "repos/$GH_REPO/pages/builds" || echo "::warning::Is Pages switched on?"
      - name: Wait until the site serves the branch
        uses: acme/efgit@v1
        with:
          command: wait
          wait-served: ${{ env.EFGIT_SITE_URL }}
