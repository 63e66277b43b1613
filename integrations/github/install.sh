#!/usr/bin/env bash
# Puts coreplan on the PATH for the later steps of action.yml.
#
#     install.sh download    takes the release's binary, or else gives the output `cache-key`
#     install.sh build       compiles the action's own sources, unless the cache has restored that binary
#
# macOS runners have Bash 3.2.
set -eo pipefail

folder=$RUNNER_TEMP/coreplan
system=$(tr '[:upper:]' '[:lower:]' <<<"$RUNNER_OS-$RUNNER_ARCH")
if command -v sha256sum >/dev/null; then sha256=(sha256sum); else sha256=(shasum --algorithm 256); fi
if [[ $RUNNER_OS == Windows ]]; then
    program=coreplan.exe archive=coreplan-$system.zip unpack=(unzip -q)
else
    program=coreplan archive=coreplan-$system.tar.gz unpack=(tar -xzf)
fi

fail() {
    echo "::error title=coreplan::$1"
    exit 2
}

# Prints the address of the release's files, if the action was named by its release's tag.
# The runner keeps an action in _actions/OWNER/REPOSITORY/REF. The contexts github.action_repository and github.action_ref
# will not do, because inside another composite action they name that one.
release_url() {
    local tag pattern='/_actions/([^/]+/[^/]+)/([^/]+)/?$'
    tag=v$(sed -n 's/^version = "\(.*\)"$/\1/p' "$GITHUB_ACTION_PATH/Cargo.toml")
    if [[ ${GITHUB_ACTION_PATH//\\//} =~ $pattern && ${BASH_REMATCH[2]} == "$tag" ]]; then
        echo "$GITHUB_SERVER_URL/${BASH_REMATCH[1]}/releases/download/$tag"
    fi
}

fetch() {
    curl --fail --silent --show-error --location --retry 2 --connect-timeout 10 --max-time 120 --remote-name "$1"
}

# The key changes with the sources, so that a branch which has moved is built again.
ask_for_a_build() {
    echo "coreplan is built from source, or taken from the cache, because $1."
    local digest
    digest=$(cd "$GITHUB_ACTION_PATH" && find Cargo.toml Cargo.lock crates -type f -exec "${sha256[@]}" {} + |
        LC_ALL=C sort | "${sha256[@]}")
    # A build needs the C library of the image that made it.
    echo "cache-key=coreplan-$system-${ImageOS:-self-hosted}-${digest%% *}" >>"$GITHUB_OUTPUT"
    echo "folder=$folder/bin" >>"$GITHUB_OUTPUT"
    exit 0
}

download() {
    if command -v coreplan >/dev/null; then
        echo "$(coreplan --version) is already on the PATH."
        exit 0
    fi
    local url expected actual
    url=$(release_url)
    [[ $url ]] || ask_for_a_build "the action was not named by the tag of a release"

    cd "$(mktemp -d "$RUNNER_TEMP/coreplan.XXXXXX")"
    fetch "$url/SHA256SUMS" || ask_for_a_build "$url/SHA256SUMS could not be downloaded"
    fetch "$url/$archive" || ask_for_a_build "$url/$archive could not be downloaded"

    # A file that is not the published one is a reason to look, so it never leads to a quiet build.
    expected=$(awk -v name="$archive" '$2 == name { print $1 }' SHA256SUMS)
    actual=$("${sha256[@]}" <"$archive")
    [[ ${actual%% *} == "$expected" ]] || fail "$url/$archive does not have the checksum that SHA256SUMS gives, so it was not run."

    "${unpack[@]}" "$archive"
    mkdir -p "$folder/bin"
    mv "coreplan-$system/$program" "$folder/bin"
}

build() {
    [[ -x $folder/bin/$program ]] && return
    command -v cargo >/dev/null ||
        fail "This runner has no Rust. Install it in an earlier step, or name the action by the tag of a release."
    # From the action's folder, so that the checked repository's Cargo and rustup settings play no part.
    cd "$GITHUB_ACTION_PATH"
    cargo install --locked --path crates/cli --root "$folder"
}

case $1 in
    download) download ;;
    build) build ;;
    *) fail "usage: install.sh download|build" ;;
esac
"$folder/bin/$program" --version
echo "$folder/bin" >>"$GITHUB_PATH"
