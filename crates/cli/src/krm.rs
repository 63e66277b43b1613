//! Kustomize's side of a generator: a ResourceList comes in, and one with the new ConfigMap goes out.

use coreplan::Error;
use serde_json::{Value, json};

/// The annotations that tell Kustomize what to do with a generated object.
const OPTIONS: [&str; 2] = [NEEDS_HASH, "kustomize.config.k8s.io/behavior"];
const NEEDS_HASH: &str = "kustomize.config.k8s.io/needs-hash";

pub struct Generator {
    /// The metadata of the object that declares the function.
    metadata: Value,
}

impl Generator {
    pub fn read(input: &str) -> Result<Self, Error> {
        let misplaced =
            |why| Error::new(why).with_help("list a function that has --emit under `generators:`");
        let list = serde_saphyr::from_str::<Value>(input).ok();
        let list = list.filter(|list| {
            list["kind"] == "ResourceList" && list["functionConfig"]["metadata"].is_object()
        });
        let list =
            list.ok_or_else(|| misplaced("standard input is not a generator's ResourceList"))?;
        // Kustomize deletes what a transformer does not return.
        if list["items"]
            .as_array()
            .into_iter()
            .flatten()
            .any(|item| item["kind"] != list["functionConfig"]["kind"])
        {
            return Err(misplaced(
                "a generator would drop the resources that it was given",
            ));
        }
        Ok(Self {
            metadata: list["functionConfig"]["metadata"].clone(),
        })
    }

    /// The map with the declaring object's name and namespace, and a hash that makes pods roll.
    pub fn hashed(&self, config_map: &str) -> Result<String, Error> {
        let mut map = parse(config_map)?;
        let metadata = &mut map["metadata"];
        metadata["name"] = self.metadata["name"].clone();
        metadata["annotations"][NEEDS_HASH] = "true".into();
        if let Some(fields) = metadata.as_object_mut() {
            fields.shift_remove("namespace");
        }
        self.list(map)
    }

    /// The map under its own name, by which the platform mounts it.
    pub fn fixed(&self, config_map: &str) -> Result<String, Error> {
        self.list(parse(config_map)?)
    }

    fn list(&self, mut map: Value) -> Result<String, Error> {
        let metadata = &mut map["metadata"];
        if let Some(namespace) = self.metadata.get("namespace") {
            metadata["namespace"] = namespace.clone();
        }
        for (key, value) in self.metadata["labels"].as_object().into_iter().flatten() {
            metadata["labels"][key] = value.clone();
        }
        for key in OPTIONS {
            if let Some(value) = self.metadata["annotations"].get(key) {
                metadata["annotations"][key] = value.clone();
            }
        }
        // It is written as YAML, so that a finding can quote one line of the Corefile.
        let list = json!({ "apiVersion": "config.kubernetes.io/v1", "kind": "ResourceList", "items": [map] });
        serde_saphyr::to_string(&list)
            .map_err(|error| Error::new(format!("cannot write the ConfigMap: {error}")))
    }
}

fn parse(config_map: &str) -> Result<Value, Error> {
    serde_saphyr::from_str(config_map)
        .map_err(|error| Error::new(format!("cannot read the merged ConfigMap: {error}")))
}
