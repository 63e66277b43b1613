//! Nodes as Kubernetes objects.

use crate::document::Node;

impl Node {
    pub fn kind(&self) -> &str {
        self.str_at("kind").unwrap_or_default()
    }

    pub fn name(&self) -> &str {
        self.str_at("metadata.name").unwrap_or_default()
    }

    pub fn namespace(&self) -> Option<&str> {
        self.str_at("metadata.namespace")
    }

    /// A manifest without a namespace gets one when it is applied, so it may be in any.
    pub fn may_share_namespace(&self, other: &Node) -> bool {
        self.namespace()
            .zip(other.namespace())
            .is_none_or(|(ours, theirs)| ours == theirs)
    }

    /// Whether its file has template lines that may add entries to it.
    pub fn may_lack_entries(&self) -> bool {
        crate::document::yaml::may_lack_entries(self)
    }

    /// The document itself or, if it is a list as kubectl prints them, the objects in it.
    pub fn objects(&self) -> Vec<Node> {
        if self.kind().ends_with("List") && self.entry("items").is_some() {
            self.items_at("items")
                .iter()
                .flat_map(Self::objects)
                .collect()
        } else {
            vec![self.clone()]
        }
    }
}
