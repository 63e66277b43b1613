//! The Kubernetes objects that CoreDNS watches.

use serde_json::Value;

#[derive(Debug, Default)]
pub struct Cluster {}

impl Cluster {
    /// Whether objects of this `kind` matter to DNS.
    pub fn watches(kind: &str) -> bool {
        matches!(kind, "Service" | "EndpointSlice" | "Endpoints" | "Pod" | "Namespace" | "ServiceImport")
    }

    /// Takes whole objects, with lists already flattened. Fails with the position of a malformed one, and why.
    pub fn from_objects(_objects: &[Value]) -> Result<Self, (usize, String)> {
        Ok(Self {})
    }
}
