# Runs the formatters and linters, all of them even if one fails.
PATH=$(scripts/setup lint python)

status=0
check() {
    echo "--- $1"
    "${@:2}" || { status=1 && echo "--- $1 FAILED"; }
}

# sources EXTENSION INTERPRETER: scripts without an extension are known by their first line.
sources() {
    git ls-files -z --cached --others --exclude-standard | while IFS= read -r -d '' file; do
        [[ -f $file ]] || continue
        if [[ $file == *."$1" ]] || [[ ${file##*/} != *.* && $(head -n 1 "$file" | tr -d '\0') == '#!'*"$2"* ]]; then
            echo "$file"
        fi
    done
}

mapfile -t shell < <(sources sh sh)
mapfile -t python < <(sources py python)
mapfile -t typed < <(printf '%s\n' "${python[@]}" | grep -Ev '^tests/e2e/|(^|/)(test_[^/]*|conftest)\.py$')

check rustfmt cargo fmt --all --check
check 'ruff format' ruff format --check "${python[@]}"
check ruff ruff check "${python[@]}"
check mypy mypy "${typed[@]}"
check shellcheck shellcheck "${shell[@]}"
check actionlint actionlint
check cargo-deny cargo deny --locked check licenses bans sources
check clippy cargo clippy --locked --workspace --all-targets -- -D warnings
check 'rustfmt of the fuzz targets' cargo fmt --manifest-path fuzz/Cargo.toml --check
# Nothing is linked, so naming any libFuzzer saves compiling one.
cp Cargo.lock fuzz/
check 'clippy of the fuzz targets' env CUSTOM_LIBFUZZER_PATH=unused/libfuzzer.a \
    cargo clippy --manifest-path fuzz/Cargo.toml --target-dir target -- -D warnings
exit "$status"
