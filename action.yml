name: coreplan
description: Checks CoreDNS configurations, and shows which queries a pull request changes.

inputs:
  paths:
    description: Files and folders to search, one a line.
    default: "."
  base:
    description: The branch or commit to compare with. If it is empty, there is no diff.
    default: ${{ github.base_ref && format('origin/{0}', github.base_ref) || '' }}
  fail-on:
    description: The least severity of finding that fails the step (error, warning or note).
    default: warning
  only-new:
    description: If true, findings that the base has too are not annotated and do not fail the step.
    default: "false"
  fail-on-change:
    description: >-
      The mildest class of change that fails the step (broken, unverified, unapplied, lost, rerouted, changed,
      resilience, gained, ttl or never).
    default: lost
  expect:
    description: Zones, patterns and files whose changes are intended, one a line, as in a DNS-Expect commit trailer.
    default: ""
  traffic:
    description: Query logs that an earlier step fetched, one path a line. The summary then weighs each change by them.
    default: ""

outputs:
  sarif-file:
    description: The path of a SARIF log with every finding. It is empty if nothing could be checked.
    value: ${{ steps.gate.outputs.sarif-file }}

runs:
  using: composite
  steps:
    - id: download
      shell: bash
      run: '"$GITHUB_ACTION_PATH/integrations/github/install.sh" download'
    - id: cache
      if: steps.download.outputs.cache-key
      uses: actions/cache/restore@v5
      with:
        key: ${{ steps.download.outputs.cache-key }}
        path: ${{ steps.download.outputs.folder }}
    - if: steps.download.outputs.cache-key
      shell: bash
      run: '"$GITHUB_ACTION_PATH/integrations/github/install.sh" build'
    # The binary is saved before the gate, because actions/cache by itself saves nothing from a job that fails.
    - if: steps.download.outputs.cache-key && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        key: ${{ steps.download.outputs.cache-key }}
        path: ${{ steps.download.outputs.folder }}
    - id: gate
      shell: bash
      run: '"$GITHUB_ACTION_PATH/integrations/github/gate.sh"'
      env:
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_ONLY_NEW: ${{ inputs.only-new }}
        INPUT_FAIL_ON_CHANGE: ${{ inputs.fail-on-change }}
        INPUT_EXPECT: ${{ inputs.expect }}
        INPUT_TRAFFIC: ${{ inputs.traffic }}
