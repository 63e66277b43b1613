//! A container's mounts.

use std::collections::BTreeMap;

use coreplan_coredns::suggest::nearest;
use coreplan_syntax::{Code, Diagnostic, Need, path};

use super::pod::Pod;
use crate::carriers::config_map::data;
use crate::container::{Content, Mount};
use crate::document::Node;
use crate::platforms::Platform;
use crate::record::{Gap, GapKind};
use crate::text::{Located, Place};

/// The link to the present files, which the kubelet keeps in each such volume and which `import *` trips over.
const KUBELETS_LINK: &str = "..data";

#[derive(Default)]
pub(super) struct Volumes {
    pub mounts: Vec<Mount>,
    /// The ConfigMaps of the input that are mounted, each with the `mountPath`.
    pub maps: Vec<(Node, Node)>,
    /// For a path in the container, the ConfigMap and the key that it comes from.
    pub keys: BTreeMap<String, (Node, Node)>,
    pub diagnostics: Vec<Diagnostic<Place>>,
    pub gaps: Vec<Gap>,
    /// Whether a mount could not be followed.
    pub has_gaps: bool,
}

struct Key {
    map: Node,
    key: Node,
    text: Located,
}

/// What one volume holds.
#[derive(Default)]
struct Volume {
    /// `None` for a file whose text is not known.
    files: BTreeMap<String, Option<Key>>,
    /// Whether it may hold other files too.
    is_open: bool,
}

impl Volumes {
    pub fn read(pod: &Pod, platform: Option<Platform>) -> Self {
        let spec = &pod.workload.pod;
        let container = &pod.workload.container;
        let declared: BTreeMap<_, _> = spec
            .items_at("spec.volumes")
            .iter()
            .map(|volume| (volume.str_at("name"), volume))
            .collect();
        let mut volumes = Self {
            has_gaps: container.str_at("volumeMounts").is_some(),
            ..Self::default()
        };
        for mount in container.items_at("volumeMounts") {
            let inside = mount.get("subPath").map_or(Some(String::new()), |inside| {
                pod.placeholders.resolve(inside)
            });
            let (Some(place), Some(at)) = (mount.get("mountPath"), pod.string(mount, "mountPath"))
            else {
                let message = "where this volume is mounted";
                volumes.gaps.push(Gap::new(
                    GapKind::Values,
                    mount,
                    message,
                    "give its placeholder a value with --var",
                ));
                volumes.has_gaps = true;
                continue;
            };
            let inside = inside.filter(|_| mount.get("subPathExpr").is_none());
            let mut volume = Volume::default();
            let sources = declared
                .get(&mount.str_at("name"))
                .map_or(Vec::new(), |declared| {
                    declared
                        .get("projected")
                        .map_or(vec![*declared], |projected| {
                            projected.items_at("sources").iter().collect()
                        })
                });
            volume.is_open = sources.is_empty();
            for source in sources {
                let map = source
                    .get("configMap")
                    .and_then(|reference| pod.map(reference));
                volumes
                    .maps
                    .extend(map.map(|map| (map.clone(), place.clone())));
                volumes.add(pod, platform, source, map, &mut volume);
            }
            match inside {
                Some(inside) => volumes.mount(&path::join("/", &at), &inside, volume),
                None => volumes.mounts.push(unknown(&at)),
            }
        }
        volumes
    }

    /// Adds the files of a volume's source, whose ConfigMap is `map` if the input has it.
    fn add(
        &mut self,
        pod: &Pod,
        platform: Option<Platform>,
        source: &Node,
        map: Option<&Node>,
        volume: &mut Volume,
    ) {
        let Some(reference) = ["configMap", "secret", "downwardAPI"]
            .iter()
            .find_map(|kind| source.get(kind))
        else {
            volume.is_open = true;
            return;
        };
        let mut keys = map.map_or_else(BTreeMap::new, keys_of);
        let generated = platform
            .filter(|_| reference.str_at("name") == Some("coredns"))
            .map_or(&[][..], |platform| &platform.spec.generated_files);
        for name in generated {
            keys.entry(name.to_string()).or_insert(None);
        }
        let is_whole = map.is_some_and(|map| {
            let has_plain_keys = data(map)
                .iter()
                .all(|(key, _)| pod.placeholders.resolve(key).as_deref() == key.as_str());
            has_plain_keys
                && !map.kind().is_empty()
                && !crate::document::yaml::may_lack_entries(map)
        });
        let items = reference.items_at("items");
        let key = |entry: Option<&(Node, Node)>| {
            let (key, value) = entry?;
            Some(Key {
                map: map?.clone(),
                key: key.clone(),
                text: value.located()?,
            })
        };
        if items.is_empty() {
            volume.is_open |= !is_whole;
            return volume
                .files
                .extend(keys.into_iter().map(|(name, entry)| (name, key(entry))));
        }
        volume.is_open |= !pod.workload.is_whole();
        for item in items {
            let Some(path) = pod.string(item, "path").map(|path| path::clean(&path)) else {
                volume.is_open = true;
                continue;
            };
            let name = pod.string(item, "key");
            match (
                name.as_ref().and_then(|name| keys.get(name)),
                name.filter(|_| is_whole),
                item.get("key"),
            ) {
                (Some(entry), ..) => drop(volume.files.insert(path, key(*entry))),
                (None, Some(_), _) if reference.str_at("optional") == Some("true") => {}
                (None, name, node) => {
                    let names = keys.keys().map(String::as_str);
                    self.diagnostics.extend(
                        name.zip(node)
                            .map(|(name, node)| missing_key(reference, node, &name, names)),
                    );
                    volume.files.insert(path, None);
                }
            }
        }
    }

    /// Mounts the part `inside` of a volume.
    fn mount(&mut self, at: &str, inside: &str, volume: Volume) {
        let inside = path::clean(inside);
        let first = self.mounts.len();
        let mut known = BTreeMap::new();
        for (name, file) in volume.files {
            let Some(name) = path::below(&inside, &name) else {
                continue;
            };
            let Some(Key { map, key, text }) = file else {
                self.mounts.push(unknown(&path::join(at, name)));
                continue;
            };
            self.keys.insert(path::join(at, name), (map, key));
            known.insert(name.to_string(), text);
        }
        let below = match known.remove("") {
            Some(text) => vec![Mount::exact(at, Content::File(text))],
            None if volume.is_open && known.is_empty() => vec![unknown(at)],
            None if volume.is_open => vec![unknown(at), Mount::partial(at, Content::Keys(known))],
            None => {
                let link = Mount::exact(
                    &path::join(at, KUBELETS_LINK),
                    Content::Keys(BTreeMap::new()),
                );
                [Mount::exact(at, Content::Keys(known))]
                    .into_iter()
                    .chain((inside == ".").then_some(link))
                    .collect()
            }
        };
        self.mounts.splice(first..first, below);
    }
}

/// Each key with its entry, which binary keys go without.
fn keys_of(map: &Node) -> BTreeMap<String, Option<&(Node, Node)>> {
    let binary = map
        .get("binaryData")
        .map_or(&[][..], Node::entries)
        .iter()
        .map(|(key, _)| (key, None));
    let keys = binary.chain(data(map).iter().map(|entry| (&entry.0, Some(entry))));
    keys.filter_map(|(key, entry)| Some((key.as_str()?.to_string(), entry)))
        .collect()
}

pub(super) fn unknown(path: &str) -> Mount {
    let flag = if path == "/etc/resolv.conf" {
        "--resolv-conf FILE".into()
    } else {
        format!("--mount {path}=LOCAL")
    };
    Mount::exact(path, Content::Opaque(Need::new(path, flag)))
}

fn missing_key<'a>(
    reference: &Node,
    node: &Node,
    name: &str,
    keys: impl Iterator<Item = &'a str>,
) -> Diagnostic<Place> {
    let map = reference.str_at("name").unwrap_or_default();
    let help = match nearest(name, keys) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None => "add the key to the ConfigMap, or remove it from `items`".into(),
    };
    let message = format!(
        "the ConfigMap `{map}` has no key `{name}`, so the volume cannot be mounted and the pod never starts"
    );
    Diagnostic::fatal(Code::FileNotMounted, node.place(), message).help(help)
}
