//! A Secret that holds a Corefile. The kubelet mounts it as it does a ConfigMap, so it is read as one.
//!
//! No other Secret is opened, so that no report can quote one.

use data_encoding::BASE64;

use super::config_map::corefile_keys;
use crate::document::{Node, tree};

/// The objects, with a ConfigMap in the place of each such Secret, and the pods' volumes changed to match.
pub(crate) fn as_config_maps(mut objects: Vec<Node>) -> Vec<Node> {
    for at in 0..objects.len() {
        let Some(mut map) = config_map(&objects[at]) else {
            continue;
        };
        let secret = map.name().to_string();
        let is_taken = objects
            .iter()
            .any(|object| object.kind() == "ConfigMap" && object.name() == secret);
        let name = if is_taken {
            format!("{secret} (Secret)")
        } else {
            secret.clone()
        };
        map = tree::changed(&map, "metadata.name", &|written| tree::word(written, &name));
        objects[at] = map;
        for object in &mut objects {
            for volumes in ["spec.volumes.*", "spec.template.spec.volumes.*"] {
                *object = tree::changed(object, volumes, &|volume| {
                    volume_of_map(volume, &secret, &name)
                });
            }
        }
    }
    objects
}

fn config_map(secret: &Node) -> Option<Node> {
    if secret.kind() != "Secret" || secret.get("sops").is_some() {
        return None;
    }
    let decode = |(key, value): &(Node, Node)| {
        let bytes = BASE64
            .decode(value.as_str()?.replace(['\r', '\n'], "").as_bytes())
            .ok()?;
        Some((
            key.clone(),
            value.made_text(&String::from_utf8_lossy(&bytes)),
        ))
    };
    let encoded = secret.get("data").map_or(&[][..], Node::entries);
    let mut data = tree::map(secret, encoded.iter().filter_map(decode));
    if let Some(plain) = secret.get("stringData") {
        data = tree::united(Some(&data), plain);
    }
    let map = tree::with(&tree::without(secret, "stringData"), "data", data);
    let map = tree::changed(&map, "kind", &|kind| tree::word(kind, "ConfigMap"));
    (!corefile_keys(&map).is_empty()).then_some(map)
}

fn volume_of_map(volume: &Node, secret: &str, name: &str) -> Node {
    let source = volume
        .get("secret")
        .filter(|source| source.str_at("secretName") == Some(secret));
    let Some((source, written)) = source.zip(volume.at("secret.secretName")) else {
        return volume.clone();
    };
    let source = tree::with(
        &tree::without(source, "secretName"),
        "name",
        tree::word(written, name),
    );
    tree::with(&tree::without(volume, "secret"), "configMap", source)
}
