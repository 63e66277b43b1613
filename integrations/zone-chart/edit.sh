#!/bin/sh
# edit.sh add|remove: makes the live ConfigMap hold this release's overlay, or none.
# An annotation records what was added. The release owns those lines, and no others.
set -eu
action=$1
overlay=$(dirname "$0")/overlay
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

merge() {
    coreplan merge "$work/live.yaml" ${COREDNS_VERSION:+"--coredns=$COREDNS_VERSION"} "$@"
}

# Takes out the block that was added earlier. coreplan refuses, with status 1, if someone else has edited that block.
# It then stays whole, since it could not answer without the release's lines.
take_out_earlier() {
    status=0
    merge --overlay "$work/added" --remove --write || status=$?
    [ "$status" -le 1 ] || exit "$status"
    [ "$status" -eq 0 ] || echo "left in place: $(head -n 1 "$work/added") ... }" >&2
}

# Whether the block for this zone is still the release's own, perhaps with lines that someone has added.
owns_the_block() {
    [ "$(head -n 1 "$work/added")" = "$(head -n 1 "$overlay")" ] && merge --overlay "$work/added" --check 2>/dev/null
}

for attempt in 1 2 3 4 5; do
    kubectl get configmap "$CONFIG_MAP" --namespace "$NAMESPACE" --output yaml >"$work/live.yaml"
    kubectl annotate --local --filename "$work/live.yaml" --list >"$work/annotations"
    sed -n "s|^$ANNOTATION=||p" "$work/annotations" | base64 -d >"$work/added"
    if [ "$action" = remove ]; then
        [ -s "$work/added" ] || exit 0
        take_out_earlier
        record=$ANNOTATION-
    else
        if owns_the_block; then
            merge --overlay "$overlay" --write
        else
            [ ! -s "$work/added" ] || take_out_earlier
            merge --overlay "$overlay" --only-new --write
        fi
        record=$ANNOTATION=$(base64 <"$overlay" | tr -d '\n')
    fi
    kubectl annotate --local --filename "$work/live.yaml" --overwrite --output yaml "$record" >"$work/new.yaml"
    # The file still has the resourceVersion that was read, so this fails if someone else has written since.
    if kubectl replace --filename "$work/new.yaml" --validate=false; then
        exit
    fi
    sleep "$attempt"
done
echo "gave up: $NAMESPACE/$CONFIG_MAP was not written" >&2
exit 1
