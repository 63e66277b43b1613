//! What the rules, too, need to know of a workload.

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
}
