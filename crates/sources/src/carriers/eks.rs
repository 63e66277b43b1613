//! The configuration values of the EKS add-on: alone, or in eksctl, CloudFormation, Pulumi or Terraform.

use coreplan_syntax::Need;

use super::{COREFILE, Draft, Scope};
use crate::configuration::Carrier;
use crate::container::{Content, Mount};
use crate::document::Node;
use crate::error::Error;
use crate::platforms::Platform;
use crate::record::{Feed, tables};
use crate::terraform::EKS_CLUSTER;

const NAMES: &[&str] = &["addon_name", "addonName", "AddonName", "name"];
const VERSIONS: &[&str] = &["addon_version", "addonVersion", "AddonVersion", "version"];
const VALUES: &[&str] = &[
    "configuration_values",
    "configurationValues",
    "ConfigurationValues",
];
const CLUSTER_KINDS: &[&str] = &[
    EKS_CLUSTER,
    "AWS::EKS::Cluster",
    "aws:eks:Cluster",
    "eks:Cluster",
];
#[rustfmt::skip]
const SCHEMA: &[&str] = &[
    "affinity", "annotationTopologyMode", "autoScaling", "computeType", "corefile", "nodeSelector", "podAnnotations",
    "podDisruptionBudget", "podLabels", "replicaCount", "resources", "tolerations", "topologySpreadConstraints",
];

pub(super) fn find(scope: &Scope) -> Result<Vec<Draft>, Error> {
    let is_on_eks = scope
        .surroundings
        .platform
        .is_some_and(|platform| platform.spec.name == "eks");
    let mut alone = Vec::new();
    let mut drafts = Vec::new();
    for object in scope.objects.iter() {
        if is_values(object) && (is_on_eks || object.get("corefile").is_some()) {
            alone.push(draft(scope, platform(scope, None)?, object, Some(object)));
        }
        for addon in addons(object) {
            let values = first_of(addon, VALUES)
                .map(|values| document(scope, values))
                .transpose()?
                .flatten();
            let platform = platform(scope, cluster_version(scope, object, addon))?;
            drafts.push(draft(scope, platform, addon, values.as_ref()));
        }
    }
    // A values file that an add-on names is not a second configuration.
    alone.retain(|file: &Draft| drafts.iter().all(|addon| addon.home != file.home));
    Ok(alone.into_iter().chain(drafts).collect())
}

/// Whether [`find`] reads it.
pub(super) fn is_in(object: &Node) -> bool {
    is_values(object) || !addons(object).is_empty()
}

fn is_values(node: &Node) -> bool {
    let is_known = |(key, _): &(Node, Node)| key.as_str().is_some_and(|key| SCHEMA.contains(&key));
    !node.entries().is_empty() && node.entries().iter().all(is_known)
}

fn first_of<'a>(node: &'a Node, keys: &[&str]) -> Option<&'a Node> {
    keys.iter().find_map(|key| node.get(key))
}

fn addons(object: &Node) -> Vec<&Node> {
    let is_eksctl = object
        .str_at("apiVersion")
        .is_some_and(|api| api.starts_with("eksctl.io/"));
    let mut found = Vec::new();
    object.walk("", &mut |key, node| {
        let name = NAMES
            .iter()
            .find(|name| node.str_at(name) == Some("coredns"));
        let has_fields = first_of(node, VALUES)
            .or(first_of(node, &VERSIONS[..3]))
            .is_some();
        let is_addon = match name {
            Some(&"name") => has_fields || is_eksctl && key == "addons",
            Some(_) => true,
            None => key == "coredns" && has_fields,
        };
        found.extend(is_addon.then_some(node));
        !is_addon && key != "status"
    });
    found
}

/// The Kubernetes version of the cluster that an add-on in `object` is for, if the input tells.
fn cluster_version<'a>(scope: &'a Scope, object: &'a Node, addon: &Node) -> Option<&'a str> {
    let own = ["metadata.version", "kubernetes_version", "cluster_version"]
        .iter()
        .filter_map(|keys| object.at(keys));
    let is_known = |version: &&Node| !version.is_unknown();
    if let Some(version) = own.into_iter().find(is_known) {
        return version.as_str();
    }
    let mut clusters = Vec::new();
    for document in scope
        .objects
        .iter()
        .filter(|other| other.kind() == EKS_CLUSTER)
        .chain([object])
    {
        document.walk("", &mut |_, node| {
            let kind = first_of(node, &["kind", "Type", "type"]).and_then(Node::as_str);
            if kind.is_some_and(|kind| CLUSTER_KINDS.contains(&kind)) {
                clusters.push(first_of(node, &["Properties", "properties"]).unwrap_or(node));
            }
            true
        });
    }
    fn text<'a>(node: &'a Node, keys: &[&str]) -> Option<&'a str> {
        first_of(node, keys)
            .filter(|value| !value.is_unknown())?
            .as_str()
    }
    let wanted = text(addon, &["cluster_name", "ClusterName", "clusterName"]);
    let named = clusters
        .iter()
        .find(|cluster| wanted.is_some() && text(cluster, &["name", "Name"]) == wanted);
    let mut versions: Vec<&str> = match named {
        Some(cluster) => text(cluster, &["version", "Version"]).into_iter().collect(),
        None => clusters
            .iter()
            .filter_map(|cluster| text(cluster, &["version", "Version"]))
            .collect(),
    };
    versions.dedup();
    match versions[..] {
        [only] => Some(only),
        _ => None,
    }
}

/// EKS at the version that `--platform` gives, or else at the cluster's.
fn platform(scope: &Scope, cluster_version: Option<&str>) -> Result<Platform, Error> {
    let given = scope
        .surroundings
        .platform
        .filter(|platform| platform.spec.name == "eks" && platform.version.is_some());
    let stated =
        cluster_version.and_then(|version| Platform::parse(&format!("eks@{version}")).ok());
    given.or(stated).map_or_else(|| Platform::parse("eks"), Ok)
}

/// The values, out of the string, function or file that holds them.
fn document(scope: &Scope, values: &Node) -> Result<Option<Node>, Error> {
    if let Some(inner) = first_of(values, &["Fn::Sub", "Fn::ToJsonString", "fn::toJSON"]) {
        return document(scope, inner.items().first().unwrap_or(inner));
    }
    let file = values.str_at("fn::readFile").or(values
        .as_str()
        .and_then(|text| text.strip_prefix("file://")));
    let path = file.map(|file| {
        coreplan_syntax::path::join(coreplan_syntax::path::parent(values.source.name()), file)
    });
    let documents = match path.map(|path| {
        Ok::<_, Error>(crate::text::Located::file(
            &path,
            scope.surroundings.files.text(&path)?,
        ))
    }) {
        Some(Ok(text)) => crate::document::yaml::parse(&text)?,
        Some(Err(_)) => vec![values.clone()],
        None => values.documents()?,
    };
    Ok(documents.into_iter().next())
}

/// Whether the values come from a reference or a function, which may hide a `corefile`.
fn is_computed(values: &Node) -> bool {
    let is_function = |(key, _): &(Node, Node)| {
        key.is_unknown()
            || key
                .as_str()
                .is_some_and(|key| key == "Ref" || key.to_lowercase().starts_with("fn::"))
    };
    !values.is_map() || values.entries().iter().any(is_function)
}

fn draft(scope: &Scope, platform: Platform, addon: &Node, values: Option<&Node>) -> Draft {
    let entry = values.and_then(|values| values.entry("corefile"));
    let own = entry.and_then(|(key, value)| {
        Some((
            key,
            value.located().filter(|text| !text.content().is_empty())?,
        ))
    });
    let mut draft = match own {
        Some((key, text)) => {
            let mut draft = Draft {
                platform: Some(platform),
                ..scope.draft(Carrier::Eks, key.place())
            };
            draft
                .container
                .mounts
                .push(Mount::exact(COREFILE, Content::File(text)));
            draft
        }
        None => {
            let home = first_of(addon, NAMES).unwrap_or(addon).place();
            let mut draft = Draft {
                name: home.file().into(),
                carrier: Carrier::Eks,
                home,
                ..scope.stock(platform)
            };
            let hidden = entry
                .map(|(_, value)| value)
                .filter(|value| value.located().is_none());
            if let Some(node) = hidden.or(values.filter(|values| is_computed(values))) {
                // Such values may hold any Corefile, so the stock one cannot stand in for it.
                let need = Need::new(
                    "the value of the add-on's configuration",
                    "the rendered values, or a Terraform plan in JSON",
                );
                let unknown = node.made_unknown("${…}", need.based_on(&Feed::node(node).content));
                draft.container.mounts.extend(
                    unknown
                        .located()
                        .map(|text| Mount::exact(COREFILE, Content::File(text))),
                );
            }
            draft
        }
    };
    draft.stated_release = first_of(addon, VERSIONS).and_then(Node::located);
    draft.values = values.cloned();
    // Computed values without a `corefile` are already the basis of the unknown one.
    if let Some(values) = values.filter(|values| entry.is_some() || !is_computed(values)) {
        draft.record.read(values, &tables::EKS_VALUES);
    }
    if !is_values(addon) {
        draft.record.read(addon, &tables::EKS_ADDON);
    }
    draft
}
