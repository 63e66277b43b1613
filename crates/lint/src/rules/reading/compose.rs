//! The Compose service that runs CoreDNS.

use coreplan_sources::Node;

/// The entry of the service's `volumes` that binds one file or folder of the host at exactly `path`.
pub fn bind_mount<'a>(service: &'a Node, path: &str) -> Option<&'a Node> {
    service
        .items_at("volumes")
        .iter()
        .find(|volume| match volume.as_str() {
            Some(short) => short.split(':').skip(1).any(|part| part == path),
            None => volume.str_at("target") == Some(path) && volume.str_at("type") == Some("bind"),
        })
}
