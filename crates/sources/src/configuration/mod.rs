//! All that one CoreDNS process starts with.

mod origin;

use std::sync::Arc;

use coreplan_coredns::{Servers, World, load};
use coreplan_syntax::{Code, Diagnostic, SourceId, Span};

use crate::container::Container;
use crate::document::Node;
use crate::platforms::Platform;
use crate::release::Choice;
use crate::settings::Settings;
use crate::text::{Builder, Located, Place, Verbatim};

pub use origin::{Changes, Generated, Origin};

/// The kind of file that holds the Corefile, as `list` names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Carrier {
    Plain,
    ConfigMap,
    /// A `coredns-custom` ConfigMap, over a platform's stock Corefile.
    Custom,
    /// The ConfigMap of NodeLocal DNSCache.
    NodeCache,
    /// The resource of the CoreDNS operator.
    Operator,
    /// The configuration values of the EKS add-on.
    Eks,
    /// The values of the CoreDNS Helm chart.
    Helm,
    /// A service of a Compose file.
    Compose,
    /// A string in some other tool's file.
    Embedded,
    /// A platform's stock Corefile alone.
    Stock,
}

impl Carrier {
    pub fn name(self) -> &'static str {
        match self {
            Self::Plain => "corefile",
            Self::ConfigMap => "configmap",
            Self::Custom => "coredns-custom",
            Self::NodeCache => "node-local-dns",
            Self::Operator => "operator",
            Self::Eks => "eks-addon",
            Self::Helm => "helm-values",
            Self::Compose => "compose",
            Self::Embedded => "embedded",
            Self::Stock => "stock",
        }
    }
}

/// The Deployment, DaemonSet, StatefulSet or Pod that runs CoreDNS.
#[derive(Clone, Debug)]
pub struct Workload {
    pub object: Node,
    /// The pod's `metadata` and `spec`.
    pub pod: Node,
    pub container: Node,
}

/// Something found while reading the user's files, which `check` reports under `code`.
#[derive(Clone, Debug)]
pub struct Remark {
    pub code: Code,
    pub place: Place,
    pub message: String,
    pub help: Option<String>,
}

impl Remark {
    /// Something in the user's files that could not be followed.
    pub(crate) fn unchecked(
        place: Place,
        message: impl Into<String>,
        help: impl Into<String>,
    ) -> Self {
        Self {
            code: Code::Unchecked,
            place,
            message: message.into(),
            help: Some(help.into()),
        }
    }

    pub(crate) fn not_mounted(place: Place, message: String, help: String) -> Self {
        Self {
            code: Code::FileNotMounted,
            place,
            message,
            help: Some(help),
        }
    }

    /// A blank at the remark's place, to mount in place of a Corefile that is missing.
    pub(crate) fn stand_in(&self) -> Located {
        let mut blank = Builder::default();
        blank.stand_for(" ", &self.place.text, self.place.range.clone());
        blank.finish(Arc::new(Verbatim))
    }
}

#[derive(Clone)]
pub struct Configuration {
    pub name: String,
    pub carrier: Carrier,
    /// Where the user's part of it starts.
    pub home: Place,
    pub container: Container,
    /// The Corefile's path in the container.
    pub corefile: String,
    pub release: Choice,
    pub platform: Option<Platform>,
    /// Its `host` is replaced by `container` at each load.
    pub world: World,
    /// The port that queries are sent to: that of `--server`, or else `pod_port`, or else `-dns.port`.
    pub port: Option<u16>,
    /// The port that pods' queries reach, where the Service or the platform tells.
    pub pod_port: Option<u16>,
    pub workload: Option<Workload>,
    /// The ConfigMap that holds the Corefile.
    pub config_map: Option<Node>,
    /// The `coredns-custom` ConfigMap.
    pub custom: Option<Node>,
    /// The values that the user gives the Helm chart or the EKS add-on, without their defaults.
    pub values: Option<Node>,
    /// Every Kubernetes object that is applied with it.
    pub objects: Arc<[Node]>,
    pub remarks: Vec<Remark>,
    pub assumptions: Vec<String>,
    /// The same files on the other platforms that they could be meant for, where the user named none.
    pub alternatives: Vec<Configuration>,
    /// Those of the command line, over those of `coreplan.toml`.
    pub settings: Arc<Settings>,
    pub origin: Arc<Origin>,
}

impl Configuration {
    /// The Corefile as CoreDNS reads it.
    pub fn text(&self) -> Located {
        self.container
            .located(&self.corefile)
            .unwrap_or_else(|| Located::preset("missing Corefile", ""))
    }

    /// The remark that says that there is no Corefile, if the text is its stand-in.
    fn why_missing(&self) -> Option<&Remark> {
        self.remarks
            .iter()
            .find(|remark| remark.code == Code::FileNotMounted && remark.stand_in() == self.text())
    }

    pub fn load(&self) -> Servers {
        let world = World {
            host: Arc::new(self.container.clone()),
            ..self.world.clone()
        };
        let mut servers = load(
            &self.corefile,
            self.text().text(),
            self.release.release,
            &world,
        );
        servers.diagnostics.extend(self.why_missing().map(|remark| {
            let mut error = Diagnostic::fatal(
                remark.code,
                Span::new(SourceId::ROOT, 0..1),
                &remark.message,
            );
            error.help.clone_from(&remark.help);
            error
        }));
        servers
    }

    /// A copy in which the files at these container paths have other text.
    pub fn with_files(&self, replaced: impl IntoIterator<Item = (String, Located)>) -> Self {
        Self {
            container: self.container.with_files(replaced),
            alternatives: Vec::new(),
            ..self.clone()
        }
    }
}
