//! Helm charts and the values that they are installed with.
//!
//! Whatever installs a chart (a resource of Flux or Argo CD, a helmfile, a values file beside the chart) is read into a
//! [`Release`]. If its chart is in the repository, [`render`] runs the templates and gives the objects, whose text
//! points back at templates and values. The CoreDNS project's own chart is not in the repository, and the Helm carrier
//! has a model of it.

mod catalog;
mod chart;
mod gaps;
pub(crate) mod helmfile;
mod installed;
mod release;
mod render;
pub(crate) mod resources;
mod scalar;
pub(crate) mod semver;
pub(crate) mod siblings;
mod template;
pub(crate) mod values;

pub(crate) use catalog::Catalog;
pub(crate) use chart::{CHART_FILE, Chart};
pub(crate) use installed::{FromValues, Installed};
pub(crate) use release::{ChartSource, Publisher, Release};
pub(crate) use render::render;
pub(crate) use scalar::{Scalar, is_set};
