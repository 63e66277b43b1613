#!/usr/bin/env bash
# The last step of action.yml. Inputs arrive in the environment, and reach coreplan only as values.
# macOS runners have Bash 3.2, which has no mapfile and takes an empty array for unset.
set -eo pipefail

# Prints the lines of $1 that are not blank, trimmed.
lines() {
    sed -e 's/^[[:space:]]*//' -e 's/[[:space:]]*$//' -e '/^$/d' <<<"$1"
}

# Runs coreplan, and keeps the worst exit status, so that a failed check still gets its diff.
status=0
run() {
    last=0
    coreplan "$@" -- "${paths[@]}" || last=$?
    status=$((last > status ? last : status))
}

paths=() expected=() traffic=() only_new=()
while IFS= read -r path; do paths+=("$path"); done < <(lines "$INPUT_PATHS")
while IFS= read -r zone; do expected+=("--expect=$zone"); done < <(lines "$INPUT_EXPECT")
while IFS= read -r log; do traffic+=("--traffic=$log"); done < <(lines "$INPUT_TRAFFIC")
case $INPUT_ONLY_NEW in
    true) only_new=(${INPUT_BASE:+"--base=$INPUT_BASE"}) ;;
    false) ;;
    *) echo "::error title=coreplan::only-new must be true or false" && exit 2 ;;
esac

if [[ $INPUT_BASE && $(git rev-parse --is-shallow-repository) == true ]]; then
    git fetch --quiet --no-tags --unshallow origin '+refs/heads/*:refs/remotes/origin/*' ||
        echo "::warning title=coreplan::The history could not be fetched. Set fetch-depth: 0 on actions/checkout."
    # A submodule that is checked out is compared at both of its commits. If this fails, diff says what is missing.
    git submodule --quiet foreach --recursive 'git fetch --quiet --no-tags --unshallow || true' || true
fi

sarif=$(mktemp -d "$RUNNER_TEMP/coreplan.XXXXXX")/coreplan.sarif
coreplan check --format=sarif -- "${paths[@]}" >"$sarif" 2>/dev/null || true
if [[ -s $sarif ]]; then
    echo "sarif-file=$sarif" >>"$GITHUB_OUTPUT"
fi
run check --format=github "--fail-on=$INPUT_FAIL_ON" "${only_new[@]}"
# GitHub shows only ten annotations of each severity, so the summary lists the findings too.
coreplan check --format=markdown "${only_new[@]}" -- "${paths[@]}" >>"$GITHUB_STEP_SUMMARY" 2>/dev/null || true
if [[ $INPUT_BASE ]]; then
    echo >>"$GITHUB_STEP_SUMMARY"
    run diff --format=markdown "--base=$INPUT_BASE" "--fail-on=$INPUT_FAIL_ON_CHANGE" "${expected[@]}" \
        "${traffic[@]}" >>"$GITHUB_STEP_SUMMARY"
    if ((last == 1)); then
        echo "::error title=coreplan::This changes DNS, or could not be shown not to. The job summary says how, and how to declare it."
    fi
fi
exit "$status"
