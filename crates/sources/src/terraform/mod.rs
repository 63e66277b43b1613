//! Terraform's resources, from its files or from a plan, as the documents that the carriers know.

mod plan;
mod resources;

use crate::document::Node;
use crate::error::Error;
use crate::files::Files;
use crate::hcl;
use crate::settings::Settings;
use crate::text::Located;

pub(crate) use plan::planned;
pub(crate) use resources::HELM_RELEASE;

/// The documents in a file of HCL. One that never speaks of CoreDNS is not parsed.
pub(crate) fn read(
    files: &dyn Files,
    source: &Located,
    settings: &Settings,
) -> Result<Vec<Node>, Error> {
    let content = source.content().to_lowercase();
    if !["coredns", "corefile", "kube-dns", "local-dns"]
        .iter()
        .any(|word| content.contains(word))
    {
        return Ok(Vec::new());
    }
    let is_wanted = |head: &[String]| match head {
        [block, kind, ..] if block == "resource" => resources::is_read(kind),
        [block, ..] => ["module", "locals", "variable", "job"].contains(&block.as_str()),
        [] => true,
    };
    let mut documents = Vec::new();
    for part in hcl::read(files, source, settings, is_wanted)? {
        match &part.head[..] {
            [block, kind, ..] if block == "resource" => {
                documents.extend(resources::documents(kind, &part.body)?)
            }
            [block, ..] if block == "module" => documents.push(part.body),
            // These count only for a Corefile that no resource is known to use.
            _ => documents.push(part.body.made_map([(DEFINITIONS, Some(part.body.clone()))])),
        }
    }
    Ok(documents)
}

/// The only key of a document that holds locals, a variable or a Nomad job.
pub(crate) const DEFINITIONS: &str = "(definitions)";
