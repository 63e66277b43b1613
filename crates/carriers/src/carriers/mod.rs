//! The kinds of file that hold a Corefile. Each turns what it recognises into drafts.

mod config_map;
pub(crate) mod plain;

use std::sync::Arc;

use coreplan_coredns::World;
use coreplan_coredns::world::Image;
use coreplan_syntax::Lookup;

use crate::release::Choice;
use crate::surroundings::Surroundings;
use crate::{
    Carrier, Configuration, Container, Content, Error, Located, Mount, Node, Place, Platform, Remark, Workload,
};

pub(crate) const COREFILE: &str = "/etc/coredns/Corefile";
pub(crate) const FOLDER: &str = "/etc/coredns";

/// The carriers that are found in structured files.
pub(crate) const FINDERS: &[Finder] = &[config_map::find];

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
    pub platform: Option<Platform>,
    pub image: Image,
    pub workload: Option<Workload>,
    pub config_map: Option<Node>,
    pub custom: Option<Node>,
    pub remarks: Vec<Remark>,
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
            platform: self.surroundings.platform,
            image: Image::default(),
            workload: None,
            config_map: None,
            custom: None,
            remarks: Vec::new(),
            assumptions: Vec::new(),
            alternatives: Vec::new(),
        }
    }

    /// A platform's stock configuration.
    pub fn stock(&self, platform: Platform) -> Draft {
        let corefile = platform.corefile_for(self.surroundings.settings.var.get("CLUSTER_DOMAIN").map(String::as_str));
        let mut draft = Draft { platform: Some(platform), ..self.draft(Carrier::Stock, corefile.first_line()) };
        draft.container.mounts.push(Mount::exact(COREFILE, Content::File(corefile)));
        draft
    }

    pub fn finish(&self, draft: Draft) -> Result<Configuration, Error> {
        let Surroundings { settings, mounts, server, upstreams, .. } = self.surroundings;
        let mut container = draft.container.afresh();
        container.mounts.extend(mounts.iter().cloned());
        container.env.extend(settings.env.iter().map(|(name, value)| (name.clone(), Lookup::Known(value.clone()))));
        container.env_is_exact |= settings.closed_world;
        container.files_are_exact |= settings.closed_world;
        let mut image = draft.image;
        image.extra_plugins.extend(settings.plugin.iter().cloned());
        image.custom &= !settings.closed_world;
        let world = World {
            cluster: self.surroundings.cluster_with(&self.objects)?,
            upstreams: upstreams.clone(),
            address: server.map(|(address, _)| address),
            closed: settings.closed_world,
            image,
            ..World::new(Arc::new(container.clone()))
        };
        let of_platform = draft.platform.map(|platform| (platform.release(), format!("that of {platform}")));
        let pod_port = draft.platform.map(|platform| platform.spec.port);
        Ok(Configuration {
            name: draft.name,
            carrier: draft.carrier,
            home: draft.home,
            container,
            corefile: draft.corefile,
            release: Choice::new(settings.coredns.as_deref(), draft.stated_release, of_platform)?,
            platform: draft.platform,
            world,
            port: server.and_then(|(_, port)| port).or(pod_port),
            pod_port,
            workload: draft.workload,
            config_map: draft.config_map,
            custom: draft.custom,
            objects: self.objects.clone(),
            remarks: draft.remarks,
            assumptions: draft.assumptions,
            alternatives: draft.alternatives.into_iter().map(|it| self.finish(it)).collect::<Result<_, _>>()?,
            settings: settings.clone(),
        })
    }
}
