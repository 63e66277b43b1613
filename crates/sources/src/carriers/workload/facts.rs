//! What the rules, too, need to know of a workload.

use crate::carriers::config_map;
use crate::configuration::Workload;
use crate::document::Node;
use crate::image::Build;

impl Workload {
    /// False for a patch or a template, which may say only part of what the pod has.
    pub fn is_whole(&self) -> bool {
        let is_patch = self.object.kind() != "Pod"
            && self.object.at("spec.selector").is_none()
            && self.pod.at("metadata.labels").is_none();
        !is_patch && !self.object.may_lack_entries()
    }

    /// Whether the image is CoreDNS's own, wherever it is mirrored.
    pub fn has_stock_image(&self) -> bool {
        self.container
            .str_at("image")
            .is_some_and(|image| Build::of(image) == Build::Stock)
    }

    /// The value of one of the pod's labels.
    pub fn label(&self, key: &str) -> Option<&str> {
        self.pod.at("metadata.labels")?.get(key)?.as_str()
    }

    pub fn is_behind(&self, service: &Node) -> bool {
        let selector = service.at("spec.selector").map_or(&[][..], Node::entries);
        let has = |(key, value): &(Node, Node)| {
            key.as_str().and_then(|key| self.label(key)) == value.as_str()
        };
        !selector.is_empty()
            && selector.iter().all(has)
            && service.may_share_namespace(&self.object)
    }

    /// Whether an annotation of a chart or a reloader replaces the pods when their ConfigMap changes.
    pub fn is_rolled_by_annotation(&self) -> bool {
        const MARKS: [&str; 4] = ["checksum", "hash", "reloader", "wave.pusher.com"];
        let annotations = [&self.object, &self.pod]
            .into_iter()
            .filter_map(|object| object.at("metadata.annotations"));
        let mut keys = annotations
            .flat_map(Node::entries)
            .filter_map(|(key, _)| key.as_str());
        keys.any(|key| MARKS.iter().any(|mark| key.to_lowercase().contains(mark)))
    }

    /// The volumes that the container mounts.
    pub(crate) fn volumes(&self) -> impl Iterator<Item = &Node> {
        self.pod
            .items_at("spec.volumes")
            .iter()
            .filter(|volume| mounts(&self.container, volume))
    }

    /// Each reference to a ConfigMap in the container's volumes, with that map if `objects` has it.
    pub fn config_maps<'a>(&'a self, objects: &'a [Node]) -> Vec<(&'a Node, Option<&'a Node>)> {
        let sources = self
            .volumes()
            .flat_map(|volume| volume.items_at("projected.sources").iter().chain([volume]));
        let with_map = |reference: &'a Node| {
            let is_it = |object: &&Node| {
                config_map::is_map(object)
                    && Some(object.name()) == reference.str_at("name")
                    && object.may_share_namespace(&self.object)
            };
            (reference, objects.iter().find(is_it))
        };
        sources
            .filter_map(|source| source.get("configMap"))
            .map(with_map)
            .collect()
    }

    /// Whether the two are the same container of the same object, perhaps in different versions.
    pub fn is_same_as(&self, other: &Self) -> bool {
        (self.object.kind(), self.object.name()) == (other.object.kind(), other.object.name())
            && self.object.may_share_namespace(&other.object)
    }
}

pub(crate) fn mounts(container: &Node, volume: &Node) -> bool {
    let mut mounts = container.items_at("volumeMounts").iter();
    mounts.any(|mount| mount.str_at("name") == volume.str_at("name"))
}
