//! The charts in a kustomization's `helmCharts`.

use std::sync::Arc;

use super::build::{Build, Builder};
use super::resource::Resource;
use crate::charts::Installed;
use crate::document::Node;
use crate::error::Error;

/// An entry of `helmCharts`.
pub(crate) struct ChartEntry<'a> {
    pub entry: &'a Node,
    pub kustomization: &'a Node,
    /// The folder of the kustomization.
    pub folder: &'a str,
}

/// Gives the objects of a chart, or `None` if it has nothing to do with CoreDNS or cannot be rendered here.
pub(crate) type Installer<'a> = &'a dyn Fn(ChartEntry) -> Result<Option<Installed>, Error>;

impl Builder<'_> {
    /// Adds the objects of the charts that can be rendered, and records the others.
    pub(super) fn add_charts(
        &self,
        kustomization: &Node,
        folder: &str,
        build: &mut Build,
    ) -> Result<(), Error> {
        for entry in kustomization.items_at("helmCharts") {
            // Even a chart that is rendered may have objects that its model leaves out.
            build.is_open = true;
            let chart = ChartEntry {
                entry,
                kustomization,
                folder,
            };
            match self
                .installer
                .map(|install| install(chart))
                .transpose()?
                .flatten()
            {
                Some(installed) => {
                    build
                        .resources
                        .extend(installed.objects.iter().cloned().map(Resource::new));
                    build.charts.push(Arc::new(installed));
                }
                None => self.note_chart(entry, folder, build),
            }
        }
        for entry in kustomization.items_at("helmChartInflationGenerator") {
            build.is_open = true;
            self.note_chart(entry, folder, build);
        }
        Ok(())
    }
}
