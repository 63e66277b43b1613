//! An object on its way through a build, and how patches find it.

use regex::bytes::RegexBuilder;

use crate::document::{Node, tree};
use crate::text::Place;

/// Of the kinds that have no namespace, those that stand beside CoreDNS.
#[rustfmt::skip]
const CLUSTER_WIDE: &[&str] = &[
    "Namespace", "ClusterRole", "ClusterRoleBinding", "CustomResourceDefinition", "APIService", "PriorityClass", "Node",
    "PersistentVolume", "StorageClass", "IngressClass", "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration",
];

#[derive(Clone)]
pub(super) struct Resource {
    pub node: Node,
    /// The namespaces and names that it has had, the first one first.
    pub earlier: Vec<(String, String)>,
    /// The prefixes and suffixes that it was given.
    pub affixes: Vec<String>,
    /// The generator's `name`, and whether a hash is added to it.
    pub generated: Option<(Place, bool)>,
    /// Whether it is only a patch, for an object that comes from what could not be followed.
    pub is_partial: bool,
}

/// The namespace that Kustomize compares.
pub(super) fn namespace_of(node: &Node) -> &str {
    if CLUSTER_WIDE.contains(&node.kind()) {
        ""
    } else {
        node.namespace().unwrap_or("default")
    }
}

impl Resource {
    pub fn new(node: Node) -> Self {
        Self {
            node,
            earlier: Vec::new(),
            affixes: Vec::new(),
            generated: None,
            is_partial: false,
        }
    }

    /// Each namespace and name, up to the present ones.
    pub fn identities(&self) -> impl Iterator<Item = (&str, &str)> {
        let earlier = self
            .earlier
            .iter()
            .map(|(namespace, name)| (namespace.as_str(), name.as_str()));
        earlier.chain([(namespace_of(&self.node), self.node.name())])
    }

    /// Takes another form, and remembers the name of the last.
    pub fn turn_into(&mut self, node: Node) {
        let identity = (namespace_of(&self.node), self.node.name());
        if identity != (namespace_of(&node), node.name()) {
            self.earlier.push((identity.0.into(), identity.1.into()));
        }
        self.node = node;
    }

    pub fn set(&mut self, path: &str, value: Node) {
        self.turn_into(tree::put(&self.node, path, value));
    }

    /// Whether `other`, a patch or a generated map, names it.
    pub fn is_named_by(&self, other: &Node) -> bool {
        let wanted = (namespace_of(other), other.name());
        self.node.kind() == other.kind() && self.identities().any(|identity| identity == wanted)
    }
}

/// A patch's `target`. Its fields are regular expressions, and names match as they were at first or are now.
pub(super) fn selector(target: &Node) -> impl Fn(&Resource) -> bool {
    let [group, version, kind, name, namespace] = ["group", "version", "kind", "name", "namespace"]
        .map(|field| whole_match(target.str_at(field)));
    move |resource| {
        let node = &resource.node;
        let api = node.str_at("apiVersion").unwrap_or_default();
        let api = api.split_once('/').unwrap_or(("", api));
        let ends = [resource.identities().next(), resource.identities().last()];
        kind(node.kind())
            && group(api.0)
            && version(api.1)
            && ends.iter().flatten().any(|identity| namespace(identity.0))
            && ends.iter().flatten().any(|identity| name(identity.1))
            && meets(
                node.at("metadata.labels"),
                target.str_at("labelSelector").unwrap_or_default(),
            )
            && meets(
                node.at("metadata.annotations"),
                target.str_at("annotationSelector").unwrap_or_default(),
            )
    }
}

/// No pattern matches all, and an invalid one nothing.
pub(super) fn whole_match(pattern: Option<&str>) -> impl Fn(&str) -> bool {
    let pattern = pattern.unwrap_or_default();
    let is_literal = pattern
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || b"-_/".contains(&byte));
    let regex = (!is_literal).then(|| {
        RegexBuilder::new(&format!("^(?:{pattern})$"))
            .unicode(false)
            .build()
    });
    move |text| match &regex {
        Some(regex) => regex
            .as_ref()
            .is_ok_and(|regex| regex.is_match(text.as_bytes())),
        None => pattern.is_empty() || pattern == text,
    }
}

/// Whether labels meet a selector such as `app=dns,tier in (a,b),!canary`.
fn meets(labels: Option<&Node>, selector: &str) -> bool {
    let value = |key: &str| labels?.get(key.trim())?.as_str();
    let is_among = |key, values: &str| {
        values
            .trim_matches(['(', ')', ' '])
            .split(',')
            .any(|listed| value(key) == Some(listed.trim()))
    };
    let mut is_inside = false;
    let terms = selector.split(|c| {
        is_inside = c == '(' || is_inside && c != ')';
        c == ',' && !is_inside
    });
    terms
        .map(str::trim)
        .filter(|term| !term.is_empty())
        .all(|term| {
            let operators = [
                ("!=", false),
                ("==", true),
                ("=", true),
                (" notin ", false),
                (" in ", true),
            ];
            match operators
                .iter()
                .find_map(|(operator, wanted)| Some((term.split_once(operator)?, *wanted)))
            {
                Some(((key, values), wanted)) => is_among(key, values) == wanted,
                None => term
                    .strip_prefix('!')
                    .map_or(value(term).is_some(), |key| value(key).is_none()),
            }
        })
}
