//! Nodes as Kubernetes objects.

use crate::document::{Node, Value};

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
        if self.entry("items").is_none() {
            return vec![self.clone()];
        }
        if let Some(outputs) = self.appended_outputs() {
            return outputs.iter().flat_map(Self::objects).collect();
        }
        if !self.kind().ends_with("List") {
            return vec![self.clone()];
        }
        let items = self.items_at("items").iter();
        items.flat_map(Self::objects).collect()
    }

    /// `kubectl get -o yaml >> FILE` writes no `---`, so its outputs make one map that has their keys several times.
    /// This takes such a map apart again, at each repetition of its first key.
    fn appended_outputs(&self) -> Option<Vec<Node>> {
        let first_key = self.entries().first()?.0.as_str();
        if !matches!(first_key, Some("apiVersion" | "kind")) {
            return None;
        }
        let outputs: Vec<Node> = self
            .entries()
            .chunk_by(|_, (next_key, _)| next_key.as_str() != first_key)
            .map(|entries| Node {
                value: Value::Map(entries.into()),
                source: self.source.clone(),
                range: entries[0].0.range.start..entries[entries.len() - 1].1.range.end,
            })
            .collect();
        (outputs.len() > 1).then_some(outputs)
    }
}
