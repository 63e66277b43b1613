//! ConfigMaps: one with a Corefile, `coredns-custom`, or both.

use coreplan_syntax::path;

use super::{Draft, FOLDER, Scope};
use crate::platforms::CUSTOM_FOLDER;
use crate::{Carrier, Content, Error, Mount, Node, Platform};

pub(super) fn find(scope: &Scope) -> Result<Vec<Draft>, Error> {
    let maps = || scope.objects.iter().filter(|object| object.kind() == "ConfigMap");
    let customs: Vec<&Node> = maps().filter(|map| map.name() == "coredns-custom").collect();
    let bases: Vec<Draft> = maps().filter_map(|map| base(scope, map)).collect();
    if bases.is_empty() {
        return Ok(customs.into_iter().filter_map(|custom| over_stock(scope, custom)).collect());
    }
    let with_each = |base: Draft| match &customs[..] {
        [] => vec![base],
        _ => customs.iter().map(|custom| with_custom(base.clone(), custom)).collect(),
    };
    Ok(bases.into_iter().flat_map(with_each).collect())
}

pub(super) fn keys(map: &Node) -> Content {
    let entries = map.get("data").map_or(&[][..], Node::entries).iter();
    Content::Keys(entries.filter_map(|(key, value)| Some((key.as_str()?.into(), value.located()?))).collect())
}

fn base(scope: &Scope, map: &Node) -> Option<Draft> {
    let (key, _) = map.get("data")?.entry("Corefile")?;
    let mut draft = Draft { config_map: Some(map.clone()), ..scope.draft(Carrier::ConfigMap, key.place()) };
    let beside = Content::Local(path::parent(draft.home.file()).into());
    draft.container.mounts.extend([Mount::partial(FOLDER, beside), Mount::partial(FOLDER, keys(map))]);
    Some(draft)
}

fn with_custom(mut draft: Draft, custom: &Node) -> Draft {
    let folder = draft.platform.and_then(|platform| platform.spec.custom_folder).unwrap_or(CUSTOM_FOLDER);
    draft.container.mounts.push(Mount::exact(folder, keys(custom)));
    Draft { custom: Some(custom.clone()), ..draft }
}

/// On the platform that was named or else on each that reads such a map.
fn over_stock(scope: &Scope, custom: &Node) -> Option<Draft> {
    let home = custom.at("metadata.name").unwrap_or(custom).place();
    let on = |platform| {
        let stock =
            Draft { name: home.file().into(), carrier: Carrier::Custom, home: home.clone(), ..scope.stock(platform) };
        with_custom(stock, custom)
    };
    if let Some(platform) = scope.surroundings.platform {
        return Some(on(platform));
    }
    let content = format!("{} {}", home.file(), custom.to_json());
    let mut drafts = Platform::reading_custom(&content).into_iter().map(on);
    let first = drafts.next()?;
    Some(Draft { alternatives: drafts.collect(), ..first })
}
