//! The kinds of file that hold a Corefile. Each turns what it recognises into drafts.

mod aks_local_dns;
mod capitals;
mod compose;
pub(crate) mod config_map;
mod eks;
mod embedded;
mod generated;
pub(crate) mod helm;
mod image;
mod k0s;
mod k8s_gateway;
mod node_cache;
mod not_found;
mod openshift;
mod operator;
pub(crate) mod plain;
pub(crate) mod secret;
pub(crate) mod workload;

use std::collections::BTreeSet;
use std::net::IpAddr;
use std::sync::Arc;

use coreplan_coredns::world::Image;
use coreplan_coredns::{Release, World};
use coreplan_syntax::{Diagnostic, Lookup};

use crate::configuration::{Carrier, Cluster, Configuration, PortMapping, Workload};
use crate::container::{Container, Content, Mount};
use crate::document::Node;
use crate::error::Error;
use crate::placeholders::{Placeholders, Preset};
use crate::platforms::Platform;
use crate::record::Record;
use crate::release::{Choice, ReleaseSource};
use crate::surroundings::Surroundings;
use crate::text::{Located, Place};

pub(crate) const COREFILE: &str = "/etc/coredns/Corefile";
pub(crate) const FOLDER: &str = "/etc/coredns";

/// An error can hide the next word of its line, so words in capitals are looked for so many times.
const MAX_ROUNDS: usize = 4;

/// The carriers that are found in structured files.
pub(crate) const FINDERS: &[Finder] = &[
    config_map::find,
    operator::find,
    openshift::find,
    k0s::find,
    k8s_gateway::find,
    aks_local_dns::find,
    eks::find,
    helm::find,
    compose::find,
    embedded::find,
];

type Finder = fn(&Scope) -> Result<Vec<Draft>, Error>;

/// Documents that are applied together, such as one folder's.
pub(crate) struct Scope<'a> {
    pub surroundings: &'a Surroundings,
    /// With lists flattened.
    pub objects: Arc<[Node]>,
}

/// What a carrier knows of a configuration, before the user's settings are laid over it.
#[derive(Clone)]
pub(crate) struct Draft {
    pub name: String,
    pub carrier: Carrier,
    pub home: Place,
    pub container: Container,
    pub corefile: String,
    /// A version or an image reference.
    pub stated_release: Option<Located>,
    /// The release of a chart or another program that holds CoreDNS, with its name, such as "chart 1.46.2".
    pub implied_release: Option<(Release, String)>,
    pub platform: Option<Platform>,
    /// Placeholders that the carrier fills, besides those of the platform.
    pub presets: Vec<Preset>,
    /// The value of `-dns.port`.
    pub default_port: Option<u16>,
    /// The port behind the Service's port 53.
    pub pod_port: Option<u16>,
    pub service_addresses: Vec<IpAddr>,
    pub image: Image,
    pub workload: Option<Workload>,
    pub config_map: Option<Node>,
    pub custom: Option<Node>,
    pub values: Option<Node>,
    /// Objects that a chart applies besides the input's.
    pub made: Vec<Node>,
    /// The ConfigMaps that a chart mounts.
    pub mounted: Vec<Node>,
    pub ports: Vec<PortMapping>,
    pub compose_service: Option<Node>,
    pub diagnostics: Vec<Diagnostic<Place>>,
    pub record: Record,
    pub assumptions: Vec<String>,
    pub alternatives: Vec<Draft>,
}

impl Scope<'_> {
    /// A draft with nothing mounted, named after the file of `home`.
    pub fn draft(&self, carrier: Carrier, home: Place) -> Draft {
        Draft {
            name: home.file().into(),
            carrier,
            home,
            container: Container::new(self.surroundings.files.clone()),
            corefile: COREFILE.into(),
            stated_release: None,
            implied_release: None,
            presets: Vec::new(),
            default_port: None,
            pod_port: None,
            service_addresses: Vec::new(),
            platform: self.surroundings.platform,
            image: Image::default(),
            workload: None,
            config_map: None,
            custom: None,
            values: None,
            made: Vec::new(),
            mounted: Vec::new(),
            ports: Vec::new(),
            compose_service: None,
            diagnostics: Vec::new(),
            record: Record::default(),
            assumptions: Vec::new(),
            alternatives: Vec::new(),
        }
    }

    /// A platform's stock configuration.
    pub fn stock(&self, platform: Platform) -> Draft {
        let corefile = platform.corefile_for(
            self.surroundings
                .settings
                .var
                .get("CLUSTER_DOMAIN")
                .map(String::as_str),
        );
        let mut draft = Draft {
            platform: Some(platform),
            ..self.draft(Carrier::Stock, corefile.first_line())
        };
        draft
            .container
            .mounts
            .push(Mount::exact(COREFILE, Content::File(corefile)));
        draft
    }

    /// What fills the placeholders in a draft's files, and in the fields that describe it.
    pub fn placeholders(&self, draft: &Draft) -> Placeholders {
        let of_platform = draft
            .platform
            .iter()
            .flat_map(|platform| &platform.spec.variables);
        let of_platform =
            of_platform.map(|(written, value)| (written.to_string(), Some(value.to_string())));
        let presets = draft.presets.iter().cloned().chain(of_platform).collect();
        Placeholders {
            settings: self.surroundings.settings.clone(),
            presets,
            capitals: BTreeSet::new(),
        }
    }

    pub fn release(&self, draft: &Draft) -> Result<Choice, Error> {
        let shipped = draft
            .implied_release
            .clone()
            .map(|(release, shipper)| (release, ReleaseSource::Shipped(shipper)));
        let of_platform = draft
            .platform
            .map(|platform| (platform.release(), ReleaseSource::Platform(platform)));
        let stated = draft
            .stated_release
            .clone()
            .map(|stated| self.placeholders(draft).prepare(stated));
        Choice::new(
            self.surroundings.settings.coredns.as_deref(),
            stated,
            shipped.or(of_platform),
        )
    }

    /// Lays the user's settings over a draft. Placeholders are filled after the draft's own `prepare` has run.
    pub fn finish(&self, draft: Draft) -> Result<Configuration, Error> {
        let mut placeholders = self.placeholders(&draft);
        let mut configuration = self.configure(draft)?;
        let unfilled = configuration.container.clone();
        let fragments = configuration
            .custom
            .iter()
            .flat_map(config_map::data)
            .filter_map(|(_, value)| value.located());
        let texts: Vec<Located> = unfilled
            .located(&configuration.corefile)
            .into_iter()
            .chain(fragments)
            .collect();
        configuration
            .assumptions
            .extend(placeholders.assumptions(&texts));
        let has_capitals = !placeholders.settings.rendered && texts.iter().any(capitals::may_be_in);
        for round in 1..=MAX_ROUNDS {
            let first = unfilled.prepare.clone();
            let then = placeholders.clone();
            configuration.container = unfilled.afresh();
            configuration.container.prepare = Arc::new(move |text| then.prepare(first(text)));
            let known = placeholders.capitals.len();
            if has_capitals && round < MAX_ROUNDS {
                placeholders
                    .capitals
                    .extend(capitals::refused(&configuration));
            }
            if placeholders.capitals.len() == known {
                break;
            }
        }
        configuration.world.host = Arc::new(configuration.container.clone());
        Ok(configuration)
    }

    fn configure(&self, draft: Draft) -> Result<Configuration, Error> {
        let release = self.release(&draft)?;
        let Surroundings {
            settings,
            mounts,
            server,
            upstreams,
            ..
        } = self.surroundings;
        let mut container = draft.container.afresh();
        container.mounts.extend(mounts.iter().cloned());
        container.env.extend(
            settings
                .env
                .iter()
                .map(|(name, value)| (name.clone(), Lookup::Known(value.clone()))),
        );
        container.env_is_exact |= settings.closed_world;
        container.files_are_exact |= settings.closed_world;
        let image = image::of(&draft, settings)?;
        let world = World {
            cluster: self.surroundings.cluster_with(&self.objects)?,
            upstreams: upstreams.clone(),
            address: server.map(|(address, _)| address),
            closed: settings.closed_world,
            image,
            service_addresses: draft.service_addresses,
            default_port: draft.default_port,
            ..World::new(Arc::new(container.clone()))
        };
        let mut further = draft.made;
        further.extend(self.surroundings.objects_about_dns().cloned());
        let objects = if further.is_empty() {
            self.objects.clone()
        } else {
            self.objects.iter().cloned().chain(further).collect()
        };
        let pod_port = draft
            .pod_port
            .or(draft.platform.map(|platform| platform.spec.port));
        Ok(Configuration {
            name: draft.name,
            carrier: draft.carrier,
            home: draft.home,
            container,
            corefile: draft.corefile,
            release,
            platform: draft.platform,
            world,
            port: server
                .and_then(|(_, port)| port)
                .or(pod_port)
                .or(draft.default_port),
            pod_port,
            workload: draft.workload,
            config_map: draft.config_map,
            custom: draft.custom,
            values: draft.values,
            objects,
            cluster: Cluster(self.objects.clone()),
            ports: draft.ports,
            compose_service: draft.compose_service,
            diagnostics: draft.diagnostics,
            record: draft.record,
            assumptions: draft.assumptions,
            alternatives: draft
                .alternatives
                .into_iter()
                .map(|other| self.finish(other))
                .collect::<Result<_, _>>()?,
            settings: settings.clone(),
            origin: Arc::default(),
        })
    }
}
