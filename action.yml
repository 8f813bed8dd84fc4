name: kafka-lag review
description: Finds Kafka consumer settings with which a service would not start, be evicted or lose records.

inputs:
  paths:
    description: Files or folders to review, one to a line. By default, the whole working directory.
    default: ""
  working-directory:
    description: The folder that the paths are relative to.
    default: .
  fail-on:
    description: The mildest finding that fails the step, warning or critical. An incomplete review always fails it.
    default: warning
  sarif-file:
    description: Also write the findings to this file, for code scanning.
    default: ""

outputs:
  exit-code:
    description: 0 for nothing to mend, 1 for warnings, 2 for critical findings, 3 for a failure or an incomplete review.
    value: ${{ steps.review.outputs.exit-code }}

runs:
  using: composite
  steps:
    - uses: actions/setup-go@v5
      with:
        go-version-file: ${{ github.action_path }}/go.mod
        cache: false

    - id: build
      shell: bash
      env:
        CGO_ENABLED: "0"
        GOWORK: "off"
      run: go build -C "$GITHUB_ACTION_PATH" -buildvcs=false -o "$RUNNER_TEMP/kafka-lag/" ./cmd/kafka-lag

    # Inputs reach the script as variables, so that the shell never takes them for code.
    - id: review
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        REVIEW_PATHS: ${{ inputs.paths }}
        FAIL_ON: ${{ inputs.fail-on }}
        SARIF_FILE: ${{ inputs.sarif-file }}
      run: |
        case "$FAIL_ON" in
          warning) tolerated=0 ;;
          critical) tolerated=1 ;;
          *) echo "::error::fail-on must be warning or critical"; exit 3 ;;
        esac
        operands=(--)
        while IFS= read -r path; do
          if [ -n "$path" ]; then operands+=("$path"); fi
        done <<< "$REVIEW_PATHS"
        program="$RUNNER_TEMP/kafka-lag/kafka-lag"

        # Findings quote the repository's files, which the runner must not take for workflow commands.
        resume=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
        echo "::stop-commands::$resume"
        code=0
        "$program" review "${operands[@]}" 2>&1 || code=$?
        if [ -n "$SARIF_FILE" ]; then
          "$program" review --sarif "${operands[@]}" 2>&1 > "$SARIF_FILE" || [ -s "$SARIF_FILE" ] || code=3
        fi
        echo "::$resume::"

        echo "exit-code=$code" >> "$GITHUB_OUTPUT"
        if [ "$code" -gt "$tolerated" ]; then exit "$code"; fi
