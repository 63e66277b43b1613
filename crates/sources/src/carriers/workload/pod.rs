//! One container of a workload, with the objects that it may refer to.

use std::collections::HashMap;

use crate::configuration::Workload;
use crate::document::Node;
use crate::placeholders::Placeholders;

/// ConfigMaps by name.
pub(super) type Maps<'a> = HashMap<&'a str, Vec<&'a Node>>;

pub(super) struct Pod<'a> {
    pub workload: Workload,
    pub maps: &'a Maps<'a>,
    pub placeholders: Placeholders,
}

impl<'a> Pod<'a> {
    /// The string at `keys`, unless it is missing or holds an unknown placeholder.
    pub fn string(&self, node: &Node, keys: &str) -> Option<String> {
        self.placeholders.resolve(node.at(keys)?)
    }

    /// The ConfigMap that the field `name` of `reference` names. Of several, one in the workload's own file wins.
    pub fn map(&self, reference: &Node) -> Option<&'a Node> {
        let object = &self.workload.object;
        let named = self
            .maps
            .get(reference.str_at("name")?)
            .or_else(|| self.maps.get(&*self.string(reference, "name")?))?;
        let near = named
            .iter()
            .copied()
            .filter(|map| map.may_share_namespace(object));
        near.max_by_key(|map| {
            (
                map.source.name() == object.source.name(),
                !map.kind().is_empty(),
            )
        })
    }
}
