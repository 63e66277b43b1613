//! A kustomization as a Helm post-renderer.

use std::sync::Arc;

use coreplan_syntax::path;

use super::build::Builder;
use super::graph::Graph;
use super::resource::Resource;
use crate::charts::Installed;
use crate::document::Node;
use crate::error::Error;
use crate::files::Files;
use crate::library::Library;
use crate::settings::Settings;

/// Applies the patches and images of `kustomization` to the objects of a release.
pub(crate) fn post_render(
    files: &Arc<dyn Files>,
    settings: &Settings,
    kustomization: &Node,
    installed: &mut Installed,
) -> Result<(), Error> {
    let library = Library::new(files.clone());
    let mut builder = Builder::new(Graph::new(&library, settings));
    let mut build = builder.start();
    build.resources = installed.objects.drain(..).map(Resource::new).collect();
    // A patch may be for an object that the model of a chart leaves out.
    build.is_open = true;
    let place = kustomization.place();
    builder.transform(kustomization, None, path::parent(place.file()), &mut build)?;
    let whole = build
        .resources
        .into_iter()
        .filter(|resource| !resource.is_partial);
    installed.objects = whole.map(|resource| resource.node).collect();
    for mut gap in build.record.gaps {
        gap.help = "check what is really applied with --via COMMAND".into();
        installed.record.add(gap);
    }
    Ok(())
}
