# Made from efgit.toml by efgit init, which keeps this file up to date until you edit it. 354f0d857b01d9ba
# Folds each ref's database up to the chain's tip, and publishes it.
# The job that runs the project's code cannot write, and the jobs that can write run only efgit.
name: efgit hourly

on:
  schedule:
    - cron: "37 * * * *" # away from the top of the hour, when GitHub is busiest
  workflow_dispatch:
    inputs:
      ref:
        description: The ref that the rest applies to
        type: choice
        options: [main]
        default: main
      refold:
        description: Fold again from the published seed, from nothing, or from the last good copy
        type: choice
        options: ["no", seed, nothing, copy]
        default: "no"
      correct:
        description: Publish although the database contradicts the site, and withdraw what was wrong
        type: boolean

run-name: >-
  ${{ (inputs.correct || inputs.refold && inputs.refold != 'no')
  && format('efgit hourly for {0}, refold: {1}, correct: {2}', inputs.ref, inputs.refold, inputs.correct)
  || 'efgit hourly' }}

concurrency: efgit-hourly

permissions: {}

env:
  EFGIT_SITE_URL: https://acme.github.io/game/publication.json
  DB: file:${{ github.workspace }}/.efgit/indexer.db

jobs:
  # Only a job that can write sees the copies of a database. A scheduled run that needs one starts a run with this job.
  fetch:
    if: github.event_name == 'workflow_dispatch'
    strategy:
      fail-fast: false
      matrix:
        include:
          - {ref: main, artifact: efgit-db-main}
    runs-on: ubuntu-latest
    permissions:
      contents: write
      actions: read # to list caches
    steps:
      - name: Take efgit.toml, and nothing else, from the default branch
        uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          ref: ${{ github.event.repository.default_branch }}
          sparse-checkout: /efgit.toml
          sparse-checkout-cone-mode: false
          persist-credentials: false
      - name: Check that it is there
        id: settings
        run: test -f efgit.toml || { echo "::error::The default branch has no efgit.toml."; exit 1; }
      - name: Unless the cache has the database, get it from a copy or the seed
        id: fetch
        uses: acme/efgit@0123456789012345678901234567890123456789 # v1
        with:
          command: database fetch
          label: ${{ matrix.ref }}
          cache-key: "efgit-db:${{ matrix.ref }}:"
          refold: ${{ inputs.ref == matrix.ref && inputs.refold || '' }}
      - if: steps.fetch.outputs.outcome == 'fetched'
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: ${{ matrix.artifact }}
          path: .efgit
          include-hidden-files: true
          if-no-files-found: error
          overwrite: true
          retention-days: 1

  fold:
    needs: fetch
    if: ${{ !cancelled() && needs.fetch.result != 'failure' }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - {ref: main, artifact: efgit-db-main}
    runs-on: ubuntu-latest
    permissions:
      contents: read
    env:
      BUNDLE: ${{ github.workspace }}/dist/processor.js
      SOURCE: ${{ github.workspace }}/deployments/base
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          ref: ${{ matrix.ref }}
          persist-credentials: false
      - uses: actions/setup-node@48b55a011bda9f5d6aeb4c2d9c7362e8dae4041e # v6.4.0
        with:
          node-version: lts/*
          package-manager-cache: false
      - name: Build the bundle
        run: |
          npm ci
          npm run build
      - if: needs.fetch.result == 'success'
        uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: ${{ matrix.artifact }} # unlike a name, it may match nothing
          merge-multiple: true
          path: .efgit
      - name: Restore the database, unless one was fetched
        if: hashFiles('.efgit/*-efgit.json') == ''
        uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
        with:
          path: .efgit
          key: efgit-db:${{ matrix.ref }}:${{ github.run_id }}.${{ github.run_attempt }}
          restore-keys: "efgit-db:${{ matrix.ref }}:"
      - name: Check the database, and make room in it
        id: trim
        uses: acme/efgit@0123456789012345678901234567890123456789 # v1
        with:
          command: database trim
          cache-binary: true
          source: ${{ env.SOURCE }}
      - name: Fold
        id: fold
        if: steps.trim.outputs.outcome == 'prepared'
        shell: efgit database fold {0} # bash, stopped at a limit, or after 10 minutes without a write
        run: |
          npm exec --no -- etherfold build -p "$BUNDLE" --store sqlite --db "$DB" --override -d "$SOURCE"
        env:
          ETH_NODE_URI: ${{ secrets.ETH_NODE_URI }}
      - name: Save the database, even half folded
        if: always() && steps.trim.outputs.outcome == 'prepared'
        uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
        with:
          path: .efgit
          key: efgit-db:${{ matrix.ref }}:${{ github.run_id }}.${{ github.run_attempt }}
      - name: Add the bundle and its commit
        if: steps.fold.outcome == 'success'
        run: cp "$BUNDLE" .efgit/processor.js && git rev-parse HEAD >.efgit/commit
      - name: Hand it over
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: ${{ matrix.artifact }}
          path: .efgit
          include-hidden-files: true
          if-no-files-found: error
          overwrite: true
          retention-days: 1

  publish:
    needs: fold
    if: ${{ !cancelled() && needs.fold.result != 'skipped' }}
    runs-on: ubuntu-latest
    permissions:
      contents: write
      actions: write # to delete old caches, and to start a workflow
      pages: write # to ask for a build
    steps:
      - name: Take efgit.toml, and nothing else, from the default branch
        uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          ref: ${{ github.event.repository.default_branch }}
          sparse-checkout: /efgit.toml
          sparse-checkout-cone-mode: false
          persist-credentials: false
      - name: Check that it is there
        id: settings
        run: test -f efgit.toml || { echo "::error::The default branch has no efgit.toml."; exit 1; }

      - id: download-1
        if: ${{ !cancelled() && steps.settings.outcome == 'success' }}
        uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: efgit-db-main # unlike a name, it may match nothing
          merge-multiple: true
          path: .efgit/1
      - name: See what the fold of main has left
        id: receive-1
        if: ${{ !cancelled() && steps.download-1.outcome == 'success' }}
        uses: acme/efgit@0123456789012345678901234567890123456789 # v1
        with:
          command: database receive
          label: main
          db: .efgit/1/indexer.db
          cache-key: "efgit-db:main:"
          artifact: efgit-db-main
          tolerate: ${{ github.event_name == 'schedule' && 'database-lost' || '' }}
      - name: Publish main
        id: publish-1
        if: ${{ !cancelled() && steps.receive-1.outputs.outcome == 'received' }}
        uses: acme/efgit@0123456789012345678901234567890123456789 # v1
        with:
          label: main
          db: .efgit/1/indexer.db
          processor: .efgit/1/processor.js
          source-commit: ${{ steps.receive-1.outputs.commit }}
          correct: ${{ inputs.ref == 'main' && inputs.correct || '' }}
          restore: true
          tolerate: older-cut # the fold is catching up, or another ref with the same bundle was quicker
      - name: Copy a good database to a draft release, or drop a bad one
        if: ${{ !cancelled() && steps.publish-1.outputs.json }}
        uses: acme/efgit@0123456789012345678901234567890123456789 # v1
        with:
          command: database keep
          label: main
          db: .efgit/1/indexer.db
          cache-key: "efgit-db:main:"
          result: ${{ steps.publish-1.outputs.json }}

      - name: Start a run that fetches a lost database
        if: >-
          !cancelled() && github.event_name == 'schedule' &&
          (steps.receive-1.outputs.reason == 'database-lost')
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
        run: gh workflow run efgit-hourly.yml --ref "$GITHUB_REF_NAME"
      - name: See whether the site is behind the branch
        id: site
        if: ${{ !cancelled() && steps.settings.outcome == 'success' }}
        uses: acme/efgit@0123456789012345678901234567890123456789 # v1
        with:
          command: wait
          wait-served: ${{ env.EFGIT_SITE_URL }}
          wait-timeout: 2s
          tolerate: not-served
      - name: Ask Pages for a build, which a push with this token may not start
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
        run: gh api --silent -X POST "repos/$GH_REPO/pages/builds" || echo "::warning::Is Pages switched on?"
        if: ${{ !cancelled() && steps.site.outputs.reason == 'not-served' }}
      - name: Wait until the site serves the branch
        if: ${{ !cancelled() && steps.site.outputs.reason == 'not-served' }}
        uses: acme/efgit@0123456789012345678901234567890123456789 # v1
        with:
          command: wait
          wait-served: ${{ env.EFGIT_SITE_URL }}
      - name: Prune superseded bodies, which history keeps
        if: ${{ !cancelled() && steps.settings.outcome == 'success' }}
        uses: acme/efgit@0123456789012345678901234567890123456789 # v1
        with:
          command: prune
