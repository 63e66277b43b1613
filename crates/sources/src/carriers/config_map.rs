//! ConfigMaps: one with a Corefile, one with fragments for a platform to import, or both.

use std::collections::{BTreeSet, HashSet};

use coreplan_syntax::path;

use super::{COREFILE, Draft, FOLDER, Scope, node_cache, workload};
use crate::configuration::Carrier;
use crate::container::{Content, Mount};
use crate::document::Node;
use crate::error::Error;
use crate::platforms::{self, CUSTOM_FOLDER, Platform};
use crate::record::{Gap, GapKind};
use crate::sniff::{has_plugin_line, has_server_block};

pub(crate) const CUSTOM: &str = "coredns-custom";

pub(super) fn find(scope: &Scope) -> Result<Vec<Draft>, Error> {
    let maps: Vec<&Node> = scope
        .objects
        .iter()
        .filter(|object| is_map(object))
        .collect();
    let workload::Found {
        mut drafts,
        mounted,
        strays,
    } = workload::find(scope, &maps)?;
    let mounted: HashSet<_> = mounted.iter().map(identity).collect();
    let loose = || {
        maps.iter()
            .copied()
            .filter(|map| !mounted.contains(&identity(map)))
    };
    drafts.extend(loose().flat_map(|map| {
        corefile_keys(map)
            .into_iter()
            .filter_map(|entry| base(scope, map, entry))
    }));
    for draft in drafts.iter_mut().filter(|draft| draft.workload.is_none()) {
        draft.record.gaps.extend(
            strays
                .iter()
                .filter(|stray| stray.place.file() == draft.home.file())
                .cloned(),
        );
    }
    for draft in drafts
        .iter_mut()
        .filter(|draft| draft.carrier == Carrier::NodeCache)
    {
        node_cache::add_kube_dns_settings(draft, &maps)?;
    }
    let customs: Vec<&Node> = loose().filter(|map| is_custom(map)).collect();
    let mut is_laid = vec![false; customs.len()];
    let mut found = Vec::new();
    for draft in drafts {
        let count = found.len();
        for (at, custom) in customs
            .iter()
            .enumerate()
            .filter(|(_, custom)| is_meant_for(custom, &draft))
        {
            is_laid[at] = true;
            found.push(with_custom(draft.clone(), custom));
        }
        found.extend((found.len() == count).then_some(draft));
    }
    let alone = customs.iter().zip(is_laid).filter(|(_, is_laid)| !is_laid);
    found.extend(alone.filter_map(|(custom, _)| over_stock(scope, custom)));
    Ok(found)
}

/// A patch for `kubectl patch` has no `kind`.
pub(crate) fn is_map(object: &Node) -> bool {
    object.kind() == "ConfigMap" || object.kind().is_empty() && object.get("data").is_some()
}

fn identity(map: &Node) -> (&str, usize, &str) {
    (map.source.name(), map.place().range.start, map.name())
}

/// A ConfigMap that a chart mounts is a part of that configuration, and none of its own.
pub(crate) fn drop_mounted(drafts: &mut Vec<Draft>) {
    let maps: Vec<Node> = drafts
        .iter()
        .flat_map(|draft| draft.mounted.iter().cloned())
        .collect();
    let mounted: HashSet<_> = maps.iter().map(identity).collect();
    drafts.retain(|draft| {
        let own = draft.config_map.as_ref().or(draft.custom.as_ref());
        draft.workload.is_some() || own.is_none_or(|map| !mounted.contains(&identity(map)))
    });
}

pub(super) fn data(map: &Node) -> &[(Node, Node)] {
    map.get("data").map_or(&[], Node::entries)
}

pub(super) fn keys(map: &Node) -> Content {
    Content::Keys(
        data(map)
            .iter()
            .filter_map(|(key, value)| Some((key.as_str()?.into(), value.located()?)))
            .collect(),
    )
}

fn is_fragment_key(key: &str) -> bool {
    key.ends_with(".server") || is_inner_key(key)
}

/// Whether some platform imports a key of this name inside its main block.
fn is_inner_key(key: &str) -> bool {
    key.rsplit_once('.').is_some_and(|(_, suffix)| {
        platforms::all()
            .iter()
            .any(|spec| spec.inner_suffix == suffix)
    })
}

/// The entries that hold a whole Corefile: `Corefile` or, if there is none, those that look like one.
pub(crate) fn corefile_keys(map: &Node) -> Vec<&(Node, Node)> {
    if let Some(entry) = map.get("data").and_then(|data| data.entry("Corefile")) {
        return vec![entry];
    }
    let is_corefile = |(key, value): &&(Node, Node)| {
        let key = key.as_str().unwrap_or_default().to_lowercase();
        let is_copy = key
            .split(['-', '.', '_'])
            .any(|part| ["backup", "bak", "old", "orig"].contains(&part));
        let is_likely = match key.contains("corefile") {
            true => value.as_str().is_some_and(|text| text.contains('{')),
            false => map.name().contains("dns") && has_server_block(value),
        };
        is_likely && !is_copy && !is_fragment_key(&key) && map.name() != CUSTOM
    };
    data(map).iter().filter(is_corefile).collect()
}

/// `coredns-custom`, or a map with such keys under a name that a tool will change.
fn is_custom(map: &Node) -> bool {
    let is_fragment = |(key, value): &(Node, Node)| match key.as_str().unwrap_or_default() {
        key if map.name().contains("coredns") => is_fragment_key(key),
        key if key.ends_with(".server") => has_server_block(value),
        key => {
            is_inner_key(key)
                && has_plugin_line(value)
                && value
                    .as_str()
                    .is_some_and(|text| !text.contains(['=', ';']))
        }
    };
    (map.name() == CUSTOM || data(map).iter().any(is_fragment)) && corefile_keys(map).is_empty()
}

fn base(scope: &Scope, map: &Node, (key, value): &(Node, Node)) -> Option<Draft> {
    let text = value.located()?;
    let mut draft = Draft {
        config_map: Some(map.clone()),
        ..scope.draft(Carrier::ConfigMap, key.place())
    };
    draft.platform = draft.platform.or(Platform::marked_in(text.content()));
    if node_cache::is_its_map(map, text.content()) {
        node_cache::apply(&mut draft, node_cache::Facts::default());
        draft
            .assumptions
            .push("NodeLocal DNSCache reads this ConfigMap (add its workload to the input)".into());
    }
    draft.record.gaps.extend(
        draft
            .platform
            .into_iter()
            .flat_map(|platform| unmounted_keys(platform, map, text.content())),
    );
    // A piped map was rendered or dumped, so the working folder's files, such as overlays, are no part of it.
    if draft.home.file() != crate::files::STDIN {
        draft.container.mounts.push(Mount::partial(
            FOLDER,
            Content::Local(path::parent(draft.home.file()).into()),
        ));
    }
    draft.container.mounts.extend([
        Mount::partial(FOLDER, keys(map)),
        Mount::exact(COREFILE, Content::File(text)),
    ]);
    Some(draft)
}

/// Keys that the Corefile names, though the platform's own Deployment would not mount them.
fn unmounted_keys(platform: Platform, map: &Node, corefile: &str) -> Vec<Gap> {
    let Some(mounted) = platform
        .spec
        .mounted_keys
        .as_ref()
        .filter(|_| map.name() == "coredns")
    else {
        return Vec::new();
    };
    let named: HashSet<&str> = corefile.split_whitespace().map(path::file_name).collect();
    let gap = |(key, _): &(Node, Node)| {
        let name = key
            .as_str()
            .filter(|name| named.contains(name) && !mounted.contains(name))?;
        let message = format!(
            "whether `{name}` is mounted, which {} does not do by itself",
            platform.spec.name
        );
        Some(Gap::at(
            GapKind::Missing,
            key.place(),
            message,
            "add the key to the volume's `items`, and the Deployment to the input",
        ))
    };
    data(map).iter().filter_map(gap).collect()
}

/// Fragments go with the cluster's own CoreDNS, and with any other that imports such files.
fn is_meant_for(custom: &Node, draft: &Draft) -> bool {
    let Some(map) = draft.config_map.as_ref().filter(|_| draft.custom.is_none()) else {
        return false;
    };
    let imports = || {
        let texts = corefile_keys(map)
            .into_iter()
            .filter_map(|(_, value)| value.as_str());
        draft.workload.is_none() && texts.into_iter().any(imports_fragments)
    };
    let is_clusters = matches!(map.name(), "coredns" | "coredns-base" | "")
        && (custom.name() == CUSTOM || draft.workload.is_none());
    map.may_share_namespace(custom) && (is_clusters || imports())
}

fn imports_fragments(corefile: &str) -> bool {
    corefile
        .split_whitespace()
        .any(|word| word.contains("*.") && is_fragment_key(word))
}

/// Puts `base`, a plain Corefile, in place of the stock ones under `drafts`. Returns whether any of them took it.
pub(crate) fn replace_stock(drafts: &mut [Draft], base: &Draft) -> bool {
    let corefile = base.container.afresh().located(&base.corefile);
    let takes_fragments =
        base.platform.is_some() || corefile.is_some_and(|text| imports_fragments(text.content()));
    let mut is_taken = false;
    for draft in drafts.iter_mut().filter(|draft| {
        takes_fragments && draft.carrier == Carrier::Custom && draft.workload.is_none()
    }) {
        if let Some(custom) = draft.custom.take() {
            (*draft, is_taken) = (with_custom(base.clone(), &custom), true);
        }
    }
    is_taken
}

/// A workload's own mounts stand, so one that lacks the map reads none of its keys.
fn with_custom(mut draft: Draft, custom: &Node) -> Draft {
    if draft.workload.is_none() {
        let corefile = draft.container.afresh().located(&draft.corefile);
        let imported = corefile.and_then(|text| imported_folder(text.content()));
        let folder = imported
            .as_deref()
            .or(draft
                .platform
                .and_then(|platform| platform.spec.custom_folder))
            .unwrap_or(CUSTOM_FOLDER);
        draft
            .container
            .mounts
            .push(Mount::exact(folder, keys(custom)));
        if custom.name() != CUSTOM {
            draft.assumptions.push(format!(
                "the keys in {} end up in the ConfigMap `{CUSTOM}`",
                custom.source.name()
            ));
        }
    }
    Draft {
        custom: Some(custom.clone()),
        ..draft
    }
}

/// The folder that a Corefile imports its fragments from, since some platforms have their own.
fn imported_folder(corefile: &str) -> Option<String> {
    let patterns = corefile.lines().filter_map(|line| {
        line.trim()
            .strip_prefix("import ")?
            .split_whitespace()
            .next()
    });
    let mut folders = patterns
        .filter(|pattern| is_fragment_key(pattern) && pattern.contains('*'))
        .map(|pattern| path::join(FOLDER, path::parent(pattern)));
    folders.find(|folder| folder != FOLDER)
}

/// On the platform that was named or else on each that reads such a map.
fn over_stock(scope: &Scope, custom: &Node) -> Option<Draft> {
    let home = custom.at("metadata.name").unwrap_or(custom).place();
    let on = |platform| {
        let stock = Draft {
            name: home.file().into(),
            carrier: Carrier::Custom,
            home: home.clone(),
            ..scope.stock(platform)
        };
        with_custom(stock, custom)
    };
    if let Some(platform) = scope.surroundings.platform {
        return Some(on(platform));
    }
    let content = {
        // Objects beside it can give the platform away by their group, as the HelmChart of k3s does.
        let groups: BTreeSet<&str> = scope
            .objects
            .iter()
            .filter_map(|object| object.str_at("apiVersion"))
            .collect();
        format!("{} {} {groups:?}", home.file(), custom.to_json())
    };
    let mut drafts = Platform::reading_custom(&content).into_iter().map(on);
    let first = drafts.next()?;
    Some(Draft {
        alternatives: drafts.collect(),
        ..first
    })
}
