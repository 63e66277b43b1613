//! All that one CoreDNS process starts with.

mod branches;
mod needs;
mod origin;

use std::sync::Arc;

use coreplan_coredns::server::Protocol;
use coreplan_coredns::{Release, Servers, World, load, loader};
use coreplan_syntax::{Code, Diagnostic, Grade, Need, SourceId, Span};

use crate::container::{Container, Content, Mount};
use crate::document::Node;
use crate::platforms::Platform;
use crate::record::Record;
use crate::release::Choice;
use crate::settings::Settings;
use crate::text::{Builder, Located, Place, Verbatim};

pub use branches::Branches;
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
    /// An image with the Corefile in it.
    Dockerfile,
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
            Self::Dockerfile => "dockerfile",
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

/// The objects that are applied together. Configurations run in the same cluster if theirs are equal.
#[derive(Clone, Debug)]
pub struct Cluster(pub(crate) Arc<[Node]>);

impl PartialEq for Cluster {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

/// A port that clients send to, and the container's port behind it.
#[derive(Clone, Debug)]
pub struct PortMapping {
    pub published: u16,
    /// `None` if it names a port that the container does not have.
    pub target: Option<u16>,
    pub protocol: Protocol,
    pub place: Place,
}

/// A blank at `place`, to mount in place of a Corefile that is missing.
pub(crate) fn missing_corefile(place: &Place) -> Located {
    let mut blank = Builder::default();
    blank.stand_for(" ", &place.text, place.range.clone());
    blank.finish(Arc::new(Verbatim))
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
    /// The ports of Services, or of Compose, by which clients reach it.
    pub ports: Vec<PortMapping>,
    pub workload: Option<Workload>,
    /// The ConfigMap that holds the Corefile.
    pub config_map: Option<Node>,
    /// The `coredns-custom` ConfigMap.
    pub custom: Option<Node>,
    /// The values that the user gives the Helm chart or the EKS add-on, without their defaults.
    pub values: Option<Node>,
    /// The Compose service that runs it.
    pub compose_service: Option<Node>,
    pub cluster: Cluster,
    /// Every Kubernetes object that is applied with it: its cluster's, and those that its chart makes.
    pub objects: Arc<[Node]>,
    /// What is wrong in the files around the Corefile.
    pub diagnostics: Vec<Diagnostic<Place>>,
    /// What feeds it and was not evaluated.
    pub record: Record,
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

    /// The diagnostic that says that there is no Corefile, if the text is the blank in its place.
    fn why_missing(&self) -> Option<&Diagnostic<Place>> {
        self.diagnostics.iter().find(|diagnostic| {
            diagnostic.code == Code::FileNotMounted
                && missing_corefile(&diagnostic.span) == self.text()
        })
    }

    /// How many pods or containers run it, if the files say so.
    pub fn replicas(&self) -> Option<&Node> {
        let of_workload = self
            .workload
            .as_ref()
            .and_then(|workload| workload.object.at("spec.replicas"));
        let of_values = self
            .values
            .as_ref()
            .and_then(|values| values.get("replicaCount"));
        let of_service = self
            .compose_service
            .as_ref()
            .and_then(|service| service.at("deploy.replicas").or(service.get("scale")));
        if self.workload.is_some() {
            of_workload
        } else {
            of_values.or(of_service)
        }
    }

    /// The same configuration on a release that is taken for given.
    pub fn on_release(&self, release: Release) -> Self {
        let mut copy = self.clone();
        copy.release.release = release;
        copy
    }

    /// What its cluster ran before it had these fragments or values: the platform's stock.
    pub fn stock(&self) -> Option<Self> {
        let platform = self.platform?;
        let mut container = self.container.afresh();
        match self.carrier {
            Carrier::Custom if self.workload.is_none() => {
                for mount in &mut container.mounts {
                    if let Content::Keys(keys) = &mut mount.content {
                        keys.clear();
                    }
                }
            }
            Carrier::Eks | Carrier::Helm if platform.spec.lasting_way.is_some() => {
                container.mounts.push(Mount::exact(
                    &self.corefile,
                    Content::File(platform.corefile()),
                ));
            }
            _ => return None,
        }
        Some(Self {
            carrier: Carrier::Stock,
            container,
            custom: None,
            values: None,
            workload: None,
            ports: Vec::new(),
            diagnostics: Vec::new(),
            record: Record::default(),
            alternatives: Vec::new(),
            ..self.clone()
        })
    }

    pub fn load(&self) -> Servers {
        let (text, release) = (self.text(), self.release.release);
        let servers = load(&self.corefile, text.text(), release, &self.whole_world());
        self.reviewed(servers)
    }

    /// Runs `search` with a function that loads it on any release. That is quicker than [`Self::load`], but may blame
    /// the wrong line for an error.
    pub fn across_releases<T>(
        &self,
        search: impl FnOnce(&mut dyn FnMut(Release) -> Servers) -> T,
    ) -> T {
        let (text, world) = (self.text(), self.whole_world());
        let mut load = loader(&self.corefile, text.text(), &world);
        search(&mut |release| self.reviewed(load(release)))
    }

    /// The world with the container's files and variables in it.
    fn whole_world(&self) -> World {
        World {
            host: Arc::new(self.container.clone()),
            ..self.world.clone()
        }
    }

    /// Corrects the errors of `servers` by what is known here and not to the model.
    fn reviewed(&self, mut servers: Servers) -> Servers {
        if let Some(missing) = self.why_missing() {
            let mut error = Diagnostic::fatal(
                missing.code,
                Span::new(SourceId::ROOT, 0..1),
                &missing.message,
            );
            error.help.clone_from(&missing.help);
            servers.diagnostics.push(error);
        }
        self.soften_errors(&mut servers);
        self.report_utf16(&mut servers);
        servers
    }

    /// An imported file in UTF-16 stops the server. It may start with a hosts file, but finds no entry in it.
    fn report_utf16(&self, servers: &mut Servers) {
        let files = self.container.utf16_files().clone();
        for file in files {
            let is_it = |path: &str| {
                self.container
                    .located(path)
                    .is_some_and(|text| text.name() == file)
            };
            let source = servers
                .sources
                .iter()
                .find(|(_, source)| is_it(&source.path));
            let id = source.map(|(id, _)| id);
            let span = Span::new(id.unwrap_or(SourceId::ROOT), 0..0);
            let message = format!("{file} is saved as UTF-16, which CoreDNS cannot read");
            let mut error =
                Diagnostic::fatal(Code::InvalidFile, span, message).help("save it as UTF-8");
            if id.is_none() {
                error.grade = Grade::Crash;
            }
            servers.diagnostics.push(error);
        }
    }

    /// Turns into unknowns the errors that what was not followed, or a release that is not known, may cure.
    fn soften_errors(&self, servers: &mut Servers) {
        let (need, cures): (Need, fn(Code) -> bool) = if let Some(gap) = self.record.rewriter() {
            (Need::remote(&gap.what), |_| true)
        } else if let Some(version) = self.release.newer {
            let cures = |code| {
                matches!(
                    code,
                    Code::NotInRelease | Code::PluginArguments | Code::OnceOnly
                )
            };
            (
                Need::remote(format!("what CoreDNS {version} accepts")),
                cures,
            )
        } else {
            return;
        };
        for error in &mut servers.diagnostics {
            if !matches!(error.grade, Grade::Fatal | Grade::Crash) || !cures(error.code) {
                continue;
            }
            error.message = format!(
                "not checked: {need}; as far as coreplan knows, {}",
                error.message
            );
            error.grade = Grade::Unchecked;
            error.code = Code::Unchecked;
            error.suggestion = None;
            // What was loaded around the error is not what would run, so its replies are unknown.
            let gap = coreplan_syntax::Gap {
                span: error.span,
                need: need.clone(),
            };
            match servers
                .blocks
                .iter_mut()
                .find(|block| block.written.span.contains(error.span))
            {
                Some(block) => block.gaps.push(gap),
                None => servers.gaps.push(gap),
            }
        }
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

impl Configuration {
    /// What the readers have to report: the faults around the Corefile, and the gaps that hide a part of it.
    pub fn reported(&self) -> impl Iterator<Item = Diagnostic<Place>> + '_ {
        let noted = self.record.gaps.iter().filter(|gap| gap.kind.is_noted());
        self.diagnostics
            .iter()
            .cloned()
            .chain(noted.map(|gap| gap.diagnostic()))
    }
}
