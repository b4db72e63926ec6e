# Each night, runs ci/nightly against the pinned baseline. To pin the latest night, run this workflow
# by hand with `accept`. docs/nightly.md has the rest.
name: Nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:
    inputs:
      accept:
        description: Make the latest night the baseline, and run nothing
        type: boolean
        default: false

permissions:
  contents: read

concurrency: nightly

jobs:
  nightly:
    # Hosted runners differ in their processors, and another device is never a pass. Set the
    # repository variable NIGHTLY_RUNNER to the label of a machine of your own.
    runs-on: ${{ vars.NIGHTLY_RUNNER || 'ubuntu-24.04' }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false

      # A cache never changes, so each run saves its own, and the next restores the latest.
      - uses: actions/cache/restore@v4
        with:
          path: nightly-results
          key: nightly-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: nightly-

      - name: Accept the latest night
        if: ${{ inputs.accept }}
        run: ci/nightly accept

      - name: Run and compare
        if: ${{ !inputs.accept }}
        run: ci/nightly

      - name: Show the comparison
        if: ${{ !cancelled() && !inputs.accept }}
        run: cat nightly-results/latest/summary.md >> "$GITHUB_STEP_SUMMARY"

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() && !inputs.accept }}
        with:
          name: nightly-${{ github.run_attempt }}
          path: |
            nightly-results/latest/*.*
            nightly-results/history.html

      - uses: actions/cache/save@v4
        if: ${{ !cancelled() }}
        with:
          path: nightly-results
          key: nightly-${{ github.run_id }}-${{ github.run_attempt }}
