# Publishes a pull request's generation beside production, promotes it on merge, and removes it later.
name: efgit previews

on:
  pull_request:
    branches: [main]
    types: [opened, synchronize, reopened, closed]
  schedule:
    - cron: "11 4 * * *"

permissions: {}

env:
  EFGIT_BRANCH: gh-pages
  EFGIT_SITE_URL: https://acme.github.io/game/publication.json
  BUNDLE: dist/processor.js
  SOURCE: deployments/base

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
          npm ci && npm run build
      - name: Restore this pull request's database, or else copy production's
        id: cache
        uses: actions/cache/restore@v5
        with:
          path: .efgit
          key: efgit-pr:${{ github.event.number }}:${{ github.run_id }}.${{ github.run_attempt }}
          restore-keys: |
            efgit-pr:${{ github.event.number }}:
            efgit-db:${{ github.base_ref }}:
      - name: Trim the database, or get it from production's copy or the seed
        id: prepare
        uses: acme/efgit@v1
        with:
          command: database prepare
          label: ${{ github.base_ref }}
          source: ${{ env.SOURCE }}
      - name: Fold
        shell: efgit database fold {0} # bash, stopped after 5 hours, or 10 minutes without a write
        env:
          ETH_NODE_URI: ${{ secrets.ETH_NODE_URI }}
        run: |
          npx etherfold build -p "$BUNDLE" --store sqlite --db "$DB" --override -d "$SOURCE"
      - name: Save the database, even half folded
        if: always() && steps.prepare.outcome == 'success'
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
          npm ci && npm run build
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
      contents: read
      pages: write # to ask for a build
    steps:
      - name: Ask Pages for a build, which a push with this token may not start
        env:
          GH_REPO: ${{ github.repository }}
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
