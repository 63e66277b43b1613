//! Nodes as Kubernetes objects.

use crate::document::{Node, Value, tree};
use crate::error::Error;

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
        items.flat_map(|item| self.typed(item).objects()).collect()
    }

    /// The API server names the type of a list such as a PodList only once, so this gives an `item` of it its own.
    fn typed(&self, item: &Node) -> Node {
        let kind = self.kind().trim_end_matches("List");
        // A ResourceList is the input of a Kustomize function, and holds any kinds.
        if matches!(kind, "" | "Resource") || !item.is_map() || item.get("kind").is_some() {
            return item.clone();
        }
        let typed = tree::with(item, "kind", tree::word(item, kind));
        match self.get("apiVersion") {
            Some(version) => tree::with(&typed, "apiVersion", version.clone()),
            None => typed,
        }
    }

    /// Refuses a list from kubectl that lacks its end. In YAML such a list is still valid, but has lost objects.
    pub(crate) fn require_complete(&self) -> Result<(), Error> {
        let Some((last_key, items)) = self.entries().last() else {
            return Ok(());
        };
        let is_list = self.str_at("apiVersion") == Some("v1") && last_key.as_str() == Some("items");
        if !is_list {
            return Ok(());
        }
        let outputs = self.appended_outputs().unwrap_or_default();
        if outputs.last().unwrap_or(self).get("kind").is_some() {
            return Ok(());
        }
        let end = self.source.place(items.range.end..items.range.end);
        Err(Error::at(&end, "this list ends without its `kind: List`")
            .with_help("it may have been cut short; save it again"))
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
