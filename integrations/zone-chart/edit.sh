#!/bin/sh
# edit.sh add|remove: makes the live ConfigMap hold this release's overlay, or none.
# An annotation records what was added, so that an upgrade or a rollback takes out the old zone in the same write.
set -eu
action=$1
overlay=$(dirname "$0")/overlay
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

merge() {
    coreplan merge "$work/live.yaml" --write ${COREDNS_VERSION:+"--coredns=$COREDNS_VERSION"} "$@"
}

for attempt in 1 2 3 4 5; do
    kubectl get configmap "$CONFIG_MAP" --namespace "$NAMESPACE" --output yaml >"$work/live.yaml"
    kubectl annotate --local --filename "$work/live.yaml" --list >"$work/annotations"
    sed -n "s|^$ANNOTATION=||p" "$work/annotations" | base64 -d >"$work/added"
    if [ -s "$work/added" ]; then
        merge --overlay "$work/added" --remove
    fi
    record=$ANNOTATION-
    if [ "$action" = add ]; then
        merge --overlay "$overlay"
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
