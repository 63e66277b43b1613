//! What a release puts into the cluster.

use coreplan_syntax::Diagnostic;

use crate::document::Node;
use crate::platforms::Platform;
use crate::record::Record;
use crate::text::{Located, Place};

#[derive(Clone, Default)]
pub(crate) struct Installed {
    pub objects: Vec<Node>,
    /// One for each Corefile among them that is printed from the values of the CoreDNS project's chart.
    pub from_values: Vec<FromValues>,
    pub record: Record,
    pub diagnostics: Vec<Diagnostic<Place>>,
    pub assumptions: Vec<String>,
}

/// What the objects of the CoreDNS project's chart do not tell about where they come from.
#[derive(Clone)]
pub(crate) struct FromValues {
    pub corefile: Located,
    pub values: Node,
    pub home: Place,
    /// The image before any post-renderer, if it is put together by the model.
    pub image: Option<String>,
    /// The release that the chart's version runs, with a phrase such as "chart 1.46.2".
    pub shipped: Option<(coreplan_coredns::Release, String)>,
    pub platform: Option<Platform>,
}

impl Installed {
    pub fn append(&mut self, other: Self) {
        self.objects.extend(other.objects);
        self.from_values.extend(other.from_values);
        self.record.extend(&other.record);
        self.diagnostics.extend(other.diagnostics);
        self.assumptions.extend(other.assumptions);
    }
}
