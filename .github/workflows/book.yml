name: Check and publish the book

on:
  push:
  pull_request:
  schedule:
    - cron: "17 4 * * 1" # weekly, to catch what changes outside the repository
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    runs-on: ubuntu-latest
    container: python:3.11-bookworm # .ci/run expects Debian, where Chromium is an ordinary package
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - run: .ci/run
      - uses: actions/upload-pages-artifact@v3
        with:
          path: _build/html

  publish:
    if: github.event_name != 'pull_request' && (github.event_name == 'schedule' || github.ref_name == github.event.repository.default_branch)
    needs: check
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v4
