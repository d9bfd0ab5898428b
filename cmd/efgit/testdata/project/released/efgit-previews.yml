# Publishes a pull request's generation beside production, promotes it on merge, and removes it later.
name: efgit previews

on:
  pull_request:
    branches: [main, next]
    types: [opened, synchronize, reopened, closed]
  schedule:
    - cron: "11 4 * * *"

permissions: {}

env:
  EFGIT_BRANCH: gh-pages
  EFGIT_PREFIX: state
  EFGIT_SITE_URL: http://site.invalid/state/publication.json
  BUNDLE: dist/processor.js
  GH_REPO: ${{ github.repository }}

jobs:
  preview:
    # A fork or Dependabot gets no secrets, and so has no node to fold from.
    if: github.event.pull_request.state == 'open' && github.event.pull_request.head.repo.full_name == github.repository && github.actor != 'dependabot[bot]'
    runs-on: ubuntu-latest
    concurrency:
      group: efgit-pr-${{ github.event.number }}
      cancel-in-progress: true
    permissions:
      contents: write
      pull-requests: write
    env:
      COPY: efgit-db-${{ github.base_ref }}
      DB: file:${{ github.workspace }}/.efgit/indexer.db
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: lts/*
      - name: Build the bundle
        run: |
          fake-build
      - name: Restore this pull request's database, or else copy production's
        id: cache
        uses: actions/cache/restore@v5
        with:
          path: .efgit
          key: efgit-pr:${{ github.event.number }}:${{ github.run_id }}.${{ github.run_attempt }}
          restore-keys: |
            efgit-pr:${{ github.event.number }}:
            efgit-db:${{ github.base_ref }}:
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
      - name: Publish the preview, and comment
        uses: acme/efgit@v1
        with:
          command: preview publish
          pr: ${{ github.event.number }}
          processor: ${{ env.BUNDLE }}
          source-commit: ${{ github.event.pull_request.head.sha }}
          comment: true

  promote:
    if: github.event.pull_request.merged && github.event.pull_request.head.repo.full_name == github.repository && github.actor != 'dependabot[bot]'
    runs-on: ubuntu-latest
    concurrency: efgit-pr-${{ github.event.number }} # after the last preview
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v6
        with:
          ref: ${{ github.event.pull_request.merge_commit_sha }}
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: lts/*
      - name: Build the bundle
        run: |
          fake-build
      - name: Make the merged bundle's preview production's entry
        uses: acme/efgit@v1
        with:
          command: preview promote
          pr: ${{ github.event.number }}
          processor: ${{ env.BUNDLE }}
          tolerate: no-preview not-previewed # the next hourly run publishes it

  serve:
    needs: [preview, promote]
    if: ${{ !cancelled() && contains(needs.*.result, 'success') && github.event.pull_request.head.repo.full_name == github.repository && github.actor != 'dependabot[bot]' }}
    runs-on: ubuntu-latest
    permissions:
      pages: write # to ask for a build
    steps:
      - name: Ask Pages for a build, which a push with this token may not start
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh api --silent -X POST "repos/$GH_REPO/pages/builds" || echo "::warning::Is Pages switched on?"

  sweep:
    if: github.event_name == 'schedule'
    runs-on: ubuntu-latest
    permissions:
      contents: write
      pull-requests: read
    steps:
      - name: Remove the previews of closed pull requests
        uses: acme/efgit@v1
        with:
          command: preview sweep
