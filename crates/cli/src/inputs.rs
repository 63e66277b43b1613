//! The flags that every command takes, and the project that they open.

use std::sync::Arc;

use coreplan::{Error, Files, Project, Settings};

use crate::disk::Disk;

#[derive(Clone, Default, clap::Args)]
#[command(next_help_heading = "Settings")]
pub struct SettingsArgs {
    /// The CoreDNS release: a version or an image reference [default: from the input, the platform, or the newest]
    #[arg(long, value_name = "VERSION")]
    pub coredns: Option<String>,
    /// k3s, rke2, aks, eks, kubeadm, gardener or doks, with a Kubernetes version after @
    #[arg(long, value_name = "NAME[@VERSION]")]
    pub platform: Option<String>,
    /// The container's PATH is exactly this local file or folder
    #[arg(long, value_name = "PATH=LOCAL", value_parser = pair)]
    mount: Vec<(String, String)>,
    /// A variable in CoreDNS's environment
    #[arg(long, value_name = "NAME=VALUE", value_parser = pair)]
    env: Vec<(String, String)>,
    /// CoreDNS's /etc/resolv.conf
    #[arg(long, value_name = "FILE")]
    resolv_conf: Option<String>,
    /// The value of a placeholder that is filled before CoreDNS reads the file
    #[arg(long, value_name = "NAME=VALUE", value_parser = pair)]
    var: Vec<(String, String)>,
    /// Take what looks like a placeholder for plain text
    #[arg(long)]
    rendered: bool,
    /// An out-of-tree plugin that the image contains
    #[arg(long, value_name = "NAME")]
    plugin: Vec<String>,
    /// CoreDNS's own address, where queries are sent
    #[arg(long, value_name = "IP[:PORT]")]
    server: Option<String>,
    /// Services, EndpointSlices, Pods and Namespaces, as YAML or JSON
    #[arg(long, value_name = "FILE")]
    cluster: Vec<String>,
    /// That upstream knows exactly the records of this zone file
    #[arg(long, value_name = "ADDR=FILE", value_parser = pair)]
    upstream: Vec<(String, String)>,
    /// Files, variables, plugins and upstreams that were not supplied do not exist
    #[arg(long)]
    closed_world: bool,
    /// Work only on the configurations of this name, folder or pattern
    #[arg(long, value_name = "NAME", allow_hyphen_values = true)]
    select: Vec<String>,
    /// A rule that reports nothing
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    ignore: Vec<String>,
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text
        .split_once('=')
        .filter(|(key, _)| !key.is_empty())
        .ok_or("expected two parts with `=` between")?;
    Ok((key.into(), value.into()))
}

/// The library's paths have forward slashes on every system.
pub fn portable(path: &str) -> String {
    path.replace(std::path::MAIN_SEPARATOR, "/")
}

pub fn or_here(paths: &[String]) -> Vec<String> {
    if paths.is_empty() {
        vec![".".into()]
    } else {
        paths.to_vec()
    }
}

/// Freeing a large project piece by piece would take a fifth of the run.
pub fn left_to_exit(project: Project) -> &'static Project {
    Box::leak(Box::new(project))
}

/// The text of a file that the user named, or of `-`.
pub fn read(path: &str) -> Result<Arc<str>, Error> {
    (&Disk::new(&[], &[path.into()]) as &dyn Files).text(&portable(path))
}

impl SettingsArgs {
    pub fn settings(&self) -> Settings {
        let local = |(key, path): &(String, String)| (key.clone(), portable(path));
        let mut settings = Settings::default();
        settings.coredns = self.coredns.clone();
        settings.platform = self.platform.clone();
        settings.mount = self.mount.iter().map(local).collect();
        settings.env = self.env.iter().cloned().collect();
        settings.resolv_conf = self.resolv_conf.as_deref().map(portable);
        settings.var = self.var.iter().cloned().collect();
        settings.rendered = self.rendered;
        settings.plugin = self.plugin.clone();
        settings.server = self.server.clone();
        settings.cluster = self.cluster.iter().map(|path| portable(path)).collect();
        settings.upstream = self.upstream.iter().map(local).collect();
        settings.closed_world = self.closed_world;
        settings.select = self.select.clone();
        settings.ignore = self.ignore.clone();
        settings
    }

    /// With no paths, the platform's stock configuration if one is named, and otherwise this folder.
    pub fn or_stock(&self, paths: &[String]) -> Vec<String> {
        if self.platform.is_some() {
            paths.to_vec()
        } else {
            or_here(paths)
        }
    }

    /// The disk, on which `paths`, the files that the flags name, and `others` may be read.
    pub fn disk(&self, paths: &[String], others: &[String]) -> Arc<Disk> {
        let locals = self
            .mount
            .iter()
            .chain(&self.upstream)
            .map(|(_, local)| local);
        let named: Vec<String> = locals
            .chain(&self.resolv_conf)
            .chain(&self.cluster)
            .chain(others)
            .cloned()
            .collect();
        Arc::new(Disk::new(paths, &named))
    }

    pub fn open(&self, paths: &[String]) -> Result<Project, Error> {
        let portable_paths: Vec<String> = paths.iter().map(|path| portable(path)).collect();
        Project::open(self.disk(paths, &[]), &portable_paths, &self.settings())
    }

    /// The words that give `coreplan query` the same files and settings. Variables' values may be secret, and are left out.
    pub fn query_words(&self, paths: &[String]) -> Vec<String> {
        let pairs = |pairs: &[(String, String)]| {
            pairs
                .iter()
                .map(|(key, value)| format!("{key}={value}"))
                .collect()
        };
        let unvalued = |pairs: &[(String, String)]| {
            pairs
                .iter()
                .map(|(key, _)| format!("{key}=VALUE"))
                .collect()
        };
        let valued: [(&str, Vec<String>); 11] = [
            ("-f", paths.to_vec()),
            ("--coredns", Vec::from_iter(self.coredns.clone())),
            ("--platform", Vec::from_iter(self.platform.clone())),
            ("--mount", pairs(&self.mount)),
            ("--env", unvalued(&self.env)),
            ("--resolv-conf", Vec::from_iter(self.resolv_conf.clone())),
            ("--var", unvalued(&self.var)),
            ("--plugin", self.plugin.clone()),
            ("--server", Vec::from_iter(self.server.clone())),
            ("--cluster", self.cluster.clone()),
            ("--upstream", pairs(&self.upstream)),
        ];
        let valued = valued.into_iter().flat_map(|(flag, values)| {
            values
                .into_iter()
                .flat_map(move |value| [flag.into(), value])
        });
        let switches = [
            ("--rendered", self.rendered),
            ("--closed-world", self.closed_world),
        ];
        valued
            .chain(
                switches
                    .into_iter()
                    .filter(|(_, is_on)| *is_on)
                    .map(|(flag, _)| flag.into()),
            )
            .collect()
    }
}
