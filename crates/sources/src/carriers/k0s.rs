//! The patches in the ClusterConfig of k0s that give CoreDNS another Corefile.

use super::{COREFILE, Draft, Scope};
use crate::configuration::Carrier;
use crate::container::{Content, Mount};
use crate::document::Node;
use crate::error::Error;
use crate::platforms::Platform;
use crate::record::Fields;

const FIELDS: Fields = Fields {
    title: "the patch",
    evaluated: &["data.Corefile", "op", "path", "value"],
    irrelevant: &["apiVersion", "kind", "metadata"],
    unevaluated: &[],
};

pub(super) fn find(scope: &Scope) -> Result<Vec<Draft>, Error> {
    let mut drafts = Vec::new();
    for object in scope.objects.iter() {
        // k0sctl holds the ClusterConfig inside its own file.
        let config = object.at("spec.k0s.config").unwrap_or(object);
        let mut patches = Vec::new();
        for patch in config.items_at("spec.network.coreDNS.patches") {
            if let (Some("ConfigMap"), Some(content)) =
                (patch.str_at("target.kind"), patch.at("patch.content"))
            {
                patches.extend(content.documents()?);
            }
        }
        let Some(text) = patches
            .iter()
            .rev()
            .find_map(corefile)
            .and_then(Node::located)
        else {
            continue;
        };
        let mut draft = scope.draft(Carrier::Operator, text.first_line());
        draft.platform = Some(Platform::named("k0s", scope.surroundings.platform)?);
        draft
            .container
            .mounts
            .push(Mount::exact(COREFILE, Content::File(text)));
        for patch in &patches {
            draft.record.read(patch, &FIELDS);
        }
        drafts.push(draft);
    }
    Ok(drafts)
}

/// The Corefile that a merge patch or a JSON patch sets.
fn corefile(patch: &Node) -> Option<&Node> {
    let sets_it = |operation: &&Node| operation.str_at("path") == Some("/data/Corefile");
    patch
        .at("data.Corefile")
        .or_else(|| patch.items().iter().rfind(sets_it)?.get("value"))
}
