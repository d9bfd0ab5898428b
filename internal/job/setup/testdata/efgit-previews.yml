# Made from efgit.toml by efgit init, which keeps this file up to date until you edit it. 17db7fd7a31094ee
# Publishes a pull request's generation beside production, promotes it on merge, and removes it later.
# The jobs that run the project's code cannot write, and the jobs that can write run only efgit.
name: efgit previews

on:
  pull_request:
    branches: [main]
    types: [opened, synchronize, reopened, closed]
  schedule:
    - cron: "11 4 * * *"

concurrency:
  group: efgit-pr-${{ github.event.number }}
  cancel-in-progress: ${{ github.event.pull_request.state == 'open' }} # a merge waits for the last preview

permissions: {}

env:
  EFGIT_SITE_URL: https://acme.github.io/game/publication.json
  DB: file:${{ github.workspace }}/.efgit/indexer.db

jobs:
  fold:
    # A fork or Dependabot gets no secrets, and so has no node to fold from.
    if: github.event.pull_request.state == 'open' && github.event.pull_request.head.repo.full_name == github.repository && github.actor != 'dependabot[bot]'
    runs-on: ubuntu-latest
    permissions:
      contents: read
    env:
      BUNDLE: ${{ github.workspace }}/dist/processor.js
      SOURCE: ${{ github.workspace }}/deployments/base
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: actions/setup-node@48b55a011bda9f5d6aeb4c2d9c7362e8dae4041e # v6.4.0
        with:
          node-version: lts/*
          package-manager-cache: false
      - name: Build the bundle
        run: |
          npm ci
          npm run build
      - name: Restore this pull request's database, or else copy production's
        uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
        with:
          path: .efgit
          key: efgit-pr:${{ github.event.number }}:${{ github.run_id }}.${{ github.run_attempt }}
          restore-keys: |
            efgit-pr:${{ github.event.number }}:
            efgit-db:${{ github.base_ref }}:
      - name: Check the database, and make room in it
        id: trim
        uses: acme/efgit@0123456789012345678901234567890123456789 # v1
        with:
          command: database trim
          cache-binary: true
          source: ${{ env.SOURCE }}
          args: --seed-from=${{ env.EFGIT_SITE_URL }}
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
          key: efgit-pr:${{ github.event.number }}:${{ github.run_id }}.${{ github.run_attempt }}
      - name: Add the bundle and its commit
        if: steps.fold.outcome == 'success'
        run: cp "$BUNDLE" .efgit/processor.js && git rev-parse HEAD >.efgit/commit
      - name: Hand it over
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: efgit-preview
          path: .efgit
          include-hidden-files: true
          if-no-files-found: error
          overwrite: true
          retention-days: 1

  preview:
    needs: fold
    runs-on: ubuntu-latest
    permissions:
      contents: write
      pull-requests: write
      actions: write # to delete old caches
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
      - name: Take the database
        uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: efgit-preview # unlike a name, it may match nothing
          merge-multiple: true
          path: .efgit
      - name: See what the fold has left
        uses: acme/efgit@0123456789012345678901234567890123456789 # v1
        with:
          command: database receive
          label: pr-${{ github.event.number }}
          cache-key: "efgit-pr:${{ github.event.number }}:"
          artifact: efgit-preview
      - name: Publish the preview, and comment
        id: publish
        uses: acme/efgit@0123456789012345678901234567890123456789 # v1
        with:
          command: preview publish
          pr: ${{ github.event.number }}
          processor: .efgit/processor.js
          source-commit: ${{ github.sha }} # what was built: the pull request, merged into its base
          comment: true
          seed: false
          skip-idle: 0s
      - name: Ask Pages for a build, which a push with this token may not start
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
        run: gh api --silent -X POST "repos/$GH_REPO/pages/builds" || echo "::warning::Is Pages switched on?"
        if: ${{ !cancelled() && steps.publish.outputs.commit }}

  build:
    if: github.event.pull_request.merged && github.event.pull_request.head.repo.full_name == github.repository && github.actor != 'dependabot[bot]'
    runs-on: ubuntu-latest
    permissions:
      contents: read
    env:
      BUNDLE: ${{ github.workspace }}/dist/processor.js
      SOURCE: ${{ github.workspace }}/deployments/base
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          ref: ${{ github.event.pull_request.merge_commit_sha }}
          persist-credentials: false
      - uses: actions/setup-node@48b55a011bda9f5d6aeb4c2d9c7362e8dae4041e # v6.4.0
        with:
          node-version: lts/*
          package-manager-cache: false
      - name: Build the bundle
        run: |
          npm ci
          npm run build
      - run: mkdir -p .efgit && cp "$BUNDLE" .efgit/processor.js
      - name: Hand the merged bundle over
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: efgit-bundle
          path: .efgit
          include-hidden-files: true
          if-no-files-found: error
          overwrite: true
          retention-days: 1

  promote:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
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
      - name: Take the bundle
        uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: efgit-bundle # unlike a name, it may match nothing
          merge-multiple: true
          path: .efgit
      - name: Make its preview production's entry
        id: publish
        uses: acme/efgit@0123456789012345678901234567890123456789 # v1
        with:
          command: preview promote
          pr: ${{ github.event.number }}
          processor: .efgit/processor.js
          tolerate: no-preview not-previewed # the next hourly run publishes it
      - name: Ask Pages for a build, which a push with this token may not start
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
        run: gh api --silent -X POST "repos/$GH_REPO/pages/builds" || echo "::warning::Is Pages switched on?"
        if: ${{ !cancelled() && steps.publish.outputs.commit }}

  sweep:
    if: github.event_name == 'schedule'
    runs-on: ubuntu-latest
    permissions:
      contents: write
      pull-requests: read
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
      - name: Remove the previews of closed pull requests
        uses: acme/efgit@0123456789012345678901234567890123456789 # v1
        with:
          command: preview sweep
