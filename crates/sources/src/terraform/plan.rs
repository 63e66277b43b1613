//! The output of `terraform show -json`, for a plan or for a state.

use std::collections::HashMap;

use coreplan_syntax::Need;
use serde_json::json;

use super::resources;
use crate::document::{Node, Value};

/// The documents in a plan or a state, if `document` is one.
pub(crate) fn planned(document: &Node) -> Option<Vec<Node>> {
    document.get("terraform_version")?;
    let root = document
        .at("planned_values.root_module")
        .or(document.at("values.root_module"))?;
    let changes: HashMap<&str, &Node> = document
        .items_at("resource_changes")
        .iter()
        .filter(|change| change.get("deposed").is_none())
        .filter_map(|change| Some((change.str_at("address")?, change)))
        .collect();
    let mut documents = Vec::new();
    root.walk("", &mut |key, node| {
        if key == "resources"
            && node.str_at("mode") == Some("managed")
            && let Some(kind) = node.str_at("type")
            && resources::is_read(kind)
            && let Some(values) = node.get("values")
        {
            let change = node.str_at("address").and_then(|at| changes.get(at));
            let values = match change {
                Some(change) => with_pending_values(document, change, values),
                None => values.clone(),
            };
            for manifest in resources::documents(kind, &values).into_iter().flatten() {
                match change.and_then(|change| change.at("change.before")) {
                    Some(before) if manifest.is_unknown() => {
                        documents.extend(replaced(kind, before, &manifest))
                    }
                    _ => documents.push(manifest),
                }
            }
        }
        key != "values"
    });
    Some(documents)
}

/// The ConfigMaps that a resource had, with `unknown` in place of their data.
fn replaced(kind: &str, before: &Node, unknown: &Node) -> Vec<Node> {
    let former = resources::documents(kind, before).unwrap_or_default();
    let maps = former.iter().filter(|object| object.kind() == "ConfigMap");
    let emptied = |map: &Node| {
        let kept = ["apiVersion", "kind", "metadata"].map(|key| (key, map.get(key).cloned()));
        let keys = map.get("data").map_or(&[][..], Node::entries).iter();
        let data = unknown
            .made_map(keys.filter_map(|(key, _)| Some((key.as_str()?, Some(unknown.clone())))));
        map.made_map(kept.into_iter().chain([("data", Some(data))]))
    };
    maps.map(emptied).collect()
}

/// The state that a plan starts from, as `terraform show -json` would print it. It is `None` if `text` is no plan.
pub fn state_before(text: &str) -> Option<String> {
    let plan: serde_json::Value = serde_json::from_str(text.trim_start_matches('\u{feff}')).ok()?;
    plan.get("planned_values")?;
    let changes = plan["resource_changes"].as_array().into_iter().flatten();
    let resources: Vec<_> = changes
        .filter(|change| change["deposed"].is_null() && change["change"]["before"].is_object())
        .map(|change| json!({"mode": change["mode"], "type": change["type"], "values": change["change"]["before"]}))
        .collect();
    let state = json!({"terraform_version": plan.get("terraform_version")?, "values": {"root_module": {"resources": resources}}});
    Some(state.to_string())
}

/// A plan leaves out each value that is known only after apply. This puts an unknown value there.
fn with_pending_values(plan: &Node, change: &Node, values: &Node) -> Node {
    let Some(marks) = change.at("change.after_unknown") else {
        return values.clone();
    };
    // Nothing in a plan decides such a value, so two plans never have it in common.
    let need = Need::remote("a value that Terraform knows only after apply")
        .based_on(plan.str_at("timestamp").unwrap_or_default())
        .based_on(&change.to_json().to_string());
    let pending = Pending { need };
    pending
        .fill(Some(values), marks, expressions(plan, change))
        .unwrap_or_else(|| values.clone())
}

/// The arguments that the resource's block sets, if the plan tells.
fn expressions<'a>(plan: &'a Node, change: &Node) -> Option<&'a Node> {
    let mut module = plan.at("configuration.root_module")?;
    let address = change.str_at("module_address").unwrap_or_default();
    for call in address.split("module.").skip(1) {
        let name = call.split(['[', '.']).next()?;
        module = module.get("module_calls")?.get(name)?.get("module")?;
    }
    let is_same = |block: &&Node| {
        ["mode", "type", "name"]
            .iter()
            .all(|key| block.str_at(key) == change.str_at(key))
    };
    let block = module.items_at("resources").iter().find(is_same)?;
    block.get("expressions")
}

struct Pending {
    need: Need,
}

impl Pending {
    /// `marks` has the shape of `value`, with `true` for each part that is unknown.
    fn fill(&self, value: Option<&Node>, marks: &Node, written: Option<&Node>) -> Option<Node> {
        match &marks.value {
            Value::Map(entries) => {
                let value = value?;
                let mut filled = value.entries().to_vec();
                for (key, mark) in entries.iter() {
                    let name = key.as_str().unwrap_or_default();
                    let expression = written.and_then(|block| block.get(name));
                    if written.is_some() && expression.is_none() && !is_dynamic(name) {
                        // The provider computes it, as it does an `id`.
                        continue;
                    }
                    // Only nested blocks are broken down further. They are written as a list.
                    let blocks = expression.filter(|inner| !inner.is_map());
                    if let Some(inner) = self.fill(value.get(name), mark, blocks) {
                        match filled
                            .iter_mut()
                            .find(|(own, _)| own.as_str() == Some(name))
                        {
                            Some((_, known)) => *known = inner,
                            None => filled.push((key.clone(), inner)),
                        }
                    }
                }
                Some(value.with_value(Value::Map(filled.into())))
            }
            Value::List(marks) => {
                let value = value?;
                let items = marks.iter().enumerate().filter_map(|(at, mark)| {
                    let block = written.and_then(|blocks| blocks.items().get(at));
                    self.fill(value.items().get(at), mark, block)
                });
                let unmarked = value.items().iter().skip(marks.len()).cloned();
                Some(value.made_list(items.chain(unmarked)))
            }
            _ if marks.as_str() == Some("true") => {
                Some(marks.made_unknown("${…}", self.need.clone()))
            }
            _ => value.cloned(),
        }
    }
}

/// Whether blocks of this name often come from a `dynamic` block, which a plan's configuration omits.
fn is_dynamic(name: &str) -> bool {
    [
        "set",
        "set_list",
        "set_sensitive",
        "env",
        "volume",
        "volume_mount",
    ]
    .contains(&name)
}
