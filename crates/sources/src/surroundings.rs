//! What the settings say of the world around CoreDNS. It is read once, however many configurations share it.

use std::collections::BTreeMap;
use std::net::{IpAddr, SocketAddr};
use std::sync::{Arc, Mutex};

use coreplan_coredns::dns::zonefile;
use coreplan_coredns::world::{Cluster, ResolvConf, Resolver};
use coreplan_syntax::path;

use crate::charts::Catalog;
use crate::cluster_files::{ClusterFiles, ClusterReader, cluster};
use crate::container::{Content, Mount};
use crate::document::Node;
use crate::error::Error;
use crate::files::{self, Files};
use crate::platforms::Platform;
use crate::release;
use crate::settings::Settings;
use crate::text::Located;

pub(crate) struct Surroundings {
    pub files: Arc<dyn Files>,
    pub settings: Arc<Settings>,
    pub charts: Catalog,
    pub platform: Option<Platform>,
    pub mounts: Vec<Mount>,
    pub server: Option<(IpAddr, Option<u16>)>,
    pub upstreams: BTreeMap<SocketAddr, Arc<Resolver>>,
    supplied: Arc<ClusterFiles>,
    /// The configurations of one dump ask for the same cluster in turn, and it takes long to build.
    last_cluster: Mutex<Option<ClusterOf>>,
}

/// The cluster that some of the input's objects make.
struct ClusterOf {
    objects: Arc<[Node]>,
    cluster: Option<Arc<Cluster>>,
}

impl Surroundings {
    pub fn read(
        files: &Arc<dyn Files>,
        settings: Settings,
        clusters: &ClusterReader,
    ) -> Result<Self, Error> {
        settings
            .coredns
            .as_deref()
            .map(release::parse)
            .transpose()?;
        let mut mounts = Vec::new();
        let resolv_conf = settings
            .resolv_conf
            .iter()
            .map(|local| (ResolvConf::PATH, local));
        for (inside, local) in settings
            .mount
            .iter()
            .map(|(inside, local)| (inside.as_str(), local))
            .chain(resolv_conf)
        {
            if !inside.starts_with('/') {
                let help = "write --mount PATH=LOCAL with the container's absolute path first";
                return Err(Error::new(format!("cannot mount at `{inside}`")).with_help(help));
            }
            files
                .read(&path::clean(local))?
                .ok_or_else(|| files::missing(local))?;
            mounts.push(Mount::exact(inside, Content::Local(path::clean(local))));
        }
        let upstreams = settings.upstream.iter().map(|(address, file)| {
            let (ip, port) = address_and_port(address, "--upstream")?;
            Ok((
                SocketAddr::new(ip, port.unwrap_or(53)),
                Arc::new(resolver(&Located::file(file, files.text(file)?))?),
            ))
        });
        Ok(Self {
            files: files.clone(),
            charts: Catalog::new(files),
            platform: settings
                .platform
                .as_deref()
                .map(Platform::parse)
                .transpose()?,
            mounts,
            server: settings
                .server
                .as_deref()
                .map(|server| address_and_port(server, "--server"))
                .transpose()?,
            upstreams: upstreams.collect::<Result<_, Error>>()?,
            supplied: clusters.read(files, &settings.cluster)?,
            last_cluster: Mutex::default(),
            settings: Arc::new(settings),
        })
    }

    /// The cluster of `--cluster` and of the input's `objects`. CoreDNS's own Service alone does not make one.
    pub fn cluster_with(&self, objects: &Arc<[Node]>) -> Result<Option<Arc<Cluster>>, Error> {
        let is_own = |object: &Node| {
            ["coredns", "kube-dns", "node-local-dns"]
                .iter()
                .any(|name| object.name().contains(name))
        };
        let describes_cluster = |object: &Node| object.kind() == "Service" && !is_own(object);
        let adds = match self.supplied.cluster {
            Some(_) => objects.iter().any(|object| Cluster::watches(object.kind())),
            None => objects.iter().any(describes_cluster),
        };
        if !adds {
            return Ok(self.supplied.cluster.clone());
        }
        let last = || {
            self.last_cluster
                .lock()
                .expect("nothing panics while it holds the lock")
        };
        if let Some(known) = &*last()
            && Arc::ptr_eq(&known.objects, objects)
        {
            return Ok(known.cluster.clone());
        }
        // Manifests may hold placeholders where the API server would refuse them; then they describe no cluster.
        let built = cluster(objects.iter().chain(&self.supplied.objects)).ok();
        let cluster = built.or_else(|| self.supplied.cluster.clone());
        *last() = Some(ClusterOf {
            objects: objects.clone(),
            cluster: cluster.clone(),
        });
        Ok(cluster)
    }

    /// The objects of `--cluster` that tell whether the cluster's DNS runs and can be reached.
    pub fn objects_about_dns(&self) -> impl Iterator<Item = &Node> {
        self.supplied
            .objects
            .iter()
            .filter(|object| match object.kind() {
                "NetworkPolicy" => true,
                "Pod" => object.str_at("metadata.labels.k8s-app") == Some("kube-dns"),
                _ => false,
            })
    }
}

fn resolver(zone: &Located) -> Result<Resolver, Error> {
    let records = zonefile::records(zone.content().trim_start_matches('\u{feff}')).map_err(|error| {
        let mark = zone.content().len() - zone.content().trim_start_matches('\u{feff}').len();
        let help = "an upstream's file holds one record a line, such as `git.corp.internal. 60 IN A 10.0.0.9`";
        Error::at(&zone.place(error.range.start + mark..error.range.end + mark), error.message).with_help(help)
    });
    Ok(Resolver::new(records?))
}

fn address_and_port(text: &str, flag: &str) -> Result<(IpAddr, Option<u16>), Error> {
    let with_port = text
        .parse::<SocketAddr>()
        .map(|socket| (socket.ip(), Some(socket.port())));
    with_port
        .or_else(|_| text.parse().map(|ip| (ip, None)))
        .map_err(|_| {
            Error::new(format!("{flag} expects an IP address, not `{text}`"))
                .with_help("write 10.0.0.53, 10.0.0.53:5353 or [fd00::1]:53")
        })
}
