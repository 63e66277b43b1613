//! Terraform's resources, from its files or from a plan, as the documents that the carriers know.

mod documents;
mod plan;
mod resources;
mod roots;

use std::sync::Arc;

use crate::document::Node;
use crate::error::Error;
use crate::files::Files;
use crate::hcl::{Module, Modules, Run};
use crate::settings::Settings;
use crate::text::Located;

pub(crate) use documents::{Applied, DEFINITIONS, apply};
pub(crate) use plan::planned;
pub use plan::state_before;
pub(crate) use resources::{EKS_CLUSTER, HELM_RELEASE};
pub(crate) use roots::{Root, Roots};

/// Whether HCL may have to do with CoreDNS. Other files are parsed only if such a file needs them.
pub(crate) fn speaks_of_coredns(text: &str) -> bool {
    let text = text.to_lowercase();
    let names_it = ["coredns", "corefile", "kube-dns", "local-dns"]
        .iter()
        .any(|word| text.contains(word));
    names_it
        || text
            .lines()
            .any(|line| line.contains("templatefile(") && line.contains("dns"))
}

/// The documents in one file of HCL that is read apart from any module, such as a Nomad job.
pub(crate) fn read(
    files: &dyn Files,
    source: &Located,
    settings: &Settings,
) -> Result<Vec<Node>, Error> {
    if !speaks_of_coredns(source.content()) {
        return Ok(Vec::new());
    }
    let modules = Modules::new(files);
    let run = Run::new(
        &modules,
        Arc::new(Module::of_file(source)?),
        &[],
        &settings.var,
    );
    let mut documents = Vec::new();
    for instance in run.instances(|_| false) {
        documents.extend(
            documents::of_blocks(&run, &instance)?
                .into_values()
                .flatten(),
        );
        let definitions = documents::definitions(&run, &instance);
        documents.extend(definitions.into_iter().map(documents::wrapped));
    }
    run.finish()?;
    Ok(documents)
}
