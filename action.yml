# A GitHub Action. docs/ci.md shows how a factory's repository uses it.
name: weir
description: Validates, tries and tests a Data Factory or a Fabric workspace, with no Azure account
inputs:
  factory:
    description: The folder of the factory or the workspace
    default: .
  wheel:
    description: The path or address of weir's wheel. Without it, weir is built once and cached
    default: ""
  strict:
    description: Whether a warning of `weir validate` fails the job
    default: "false"
  reports:
    description: The folder for the JUnit files of `weir try` and `weir test`
    default: weir-reports
runs:
  using: composite
  steps:
    - name: Name this version of weir
      id: source
      if: inputs.wheel == ''
      shell: bash
      working-directory: ${{ github.action_path }}
      run: |
        hash=$(find . -type f -not -path './.git/*' -print0 | sort -z | xargs -0 sha256sum | sha256sum)
        echo "hash=${hash%% *}" >> "$GITHUB_OUTPUT"
    - name: Look for an earlier build
      id: cache
      if: inputs.wheel == ''
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/weir
        key: weir-${{ steps.source.outputs.hash }}
    - name: Install micromamba
      if: inputs.wheel == '' && steps.cache.outputs.cache-hit != 'true'
      uses: mamba-org/setup-micromamba@v2
    - name: Install weir
      shell: bash
      env:
        WEIR_WHEEL: ${{ inputs.wheel }}
      run: '"$GITHUB_ACTION_PATH/packaging/action/install.sh"'
    # Saved before the checks, so that a factory that fails them does not cost another build.
    - name: Keep the build
      if: inputs.wheel == '' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/weir
        key: weir-${{ steps.source.outputs.hash }}
    - name: Validate, try and test
      shell: bash
      env:
        WEIR_FACTORY: ${{ inputs.factory }}
        WEIR_STRICT: ${{ inputs.strict }}
        WEIR_REPORTS: ${{ inputs.reports }}
      run: '"$GITHUB_ACTION_PATH/packaging/action/check.sh"'
