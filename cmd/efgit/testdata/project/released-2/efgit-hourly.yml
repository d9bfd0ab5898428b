# Folds each ref's database up to the chain's tip, and publishes it.
name: efgit hourly

on:
  schedule:
    - cron: "37 * * * *" # away from the top of the hour, when GitHub is busiest
  workflow_dispatch:
    inputs:
      refold:
        description: Fold again from the published seed, from nothing, or from the last good copy
        type: choice
        options: ["no", seed, nothing, copy]
      correct:
        description: Publish although the database contradicts the site, and withdraw what was wrong
        type: boolean

permissions: {}

env:
  EFGIT_BRANCH: gh-pages
  EFGIT_SITE_URL: https://acme.github.io/game/publication.json
  BUNDLE: dist/processor.js
  SOURCE: deployments/base

jobs:
  publish:
    strategy:
      fail-fast: false
      matrix:
        ref: [main] # list every build that people still run, here and in the monitor
    runs-on: ubuntu-latest
    concurrency: efgit-${{ matrix.ref }}
    permissions:
      contents: write
    outputs:
      commit: ${{ steps.publish.outputs.commit }}
    env:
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
          npm ci && npm run build
      - name: Restore the database
        id: cache
        uses: actions/cache/restore@v5
        with:
          path: .efgit
          key: efgit-db:${{ matrix.ref }}:${{ github.run_id }}.${{ github.run_attempt }}
          restore-keys: "efgit-db:${{ matrix.ref }}:"
      - name: Trim the database, or get it back from a copy or the seed
        id: prepare
        uses: acme/efgit@v1
        with:
          command: database prepare
          label: ${{ matrix.ref }}
          refold: ${{ inputs.refold }}
          source: ${{ env.SOURCE }}
      - name: Fold
        shell: efgit database fold {0} # bash, stopped after 5 hours, or 10 minutes without a write
        env:
          ETH_NODE_URI: ${{ secrets.ETH_NODE_URI }}
        run: |
          npx etherfold build -p "$BUNDLE" --store sqlite --db "$DB" --override -d "$SOURCE"
      - name: Publish
        id: publish
        uses: acme/efgit@v1
        with:
          label: ${{ matrix.ref }}
          processor: ${{ env.BUNDLE }}
          source-commit: ${{ steps.checkout.outputs.commit }}
          skip-idle: 12h
          seed: true
          seed-every: 24h
          correct: ${{ inputs.correct }}
          tolerate: older-cut # the fold is catching up, or another ref with the same bundle was quicker
      - name: Copy a good database to a draft release, or drop a bad one
        if: ${{ !cancelled() && steps.publish.outputs.json }}
        uses: acme/efgit@v1
        with:
          command: database keep
          label: ${{ matrix.ref }}
          result: ${{ steps.publish.outputs.json }}
      - name: Save the database, even half folded
        if: always() && steps.prepare.outcome == 'success'
        uses: actions/cache/save@v5
        with:
          path: .efgit
          key: ${{ steps.cache.outputs.cache-primary-key }}

  serve:
    needs: publish
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    permissions:
      contents: write
      pages: write # to ask for a build
    steps:
      - name: If nothing was published, see whether the site is behind the branch
        id: site
        if: ${{ !needs.publish.outputs.commit }}
        uses: acme/efgit@v1
        with:
          command: wait
          wait-served: ${{ env.EFGIT_SITE_URL }}
          wait-timeout: 2s
          tolerate: not-served
      - if: steps.site.outputs.outcome != 'served'
        name: Ask Pages for a build, which a push with this token may not start
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
        run: gh api --silent -X POST "repos/$GH_REPO/pages/builds" || echo "::warning::Is Pages switched on?"
      - name: Wait until the site serves the branch
        uses: acme/efgit@v1
        with:
          command: wait
          wait-served: ${{ env.EFGIT_SITE_URL }}
      - name: Prune superseded bodies, which history keeps
        if: ${{ !cancelled() }}
        uses: acme/efgit@v1
        with:
          command: prune
          older-than: 7d
          fit: 800MB # of the 1 GB that Pages serves
