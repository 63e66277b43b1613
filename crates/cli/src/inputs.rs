//! The flags that every command takes, and the project that they open.

use std::sync::Arc;

use coreplan::{Error, Project, Settings};

use crate::disk::Disk;
pub use crate::disk::portable;

#[derive(Clone, Default, clap::Args)]
#[command(next_help_heading = "Settings")]
pub struct SettingsArgs {
    /// The CoreDNS release: a version or an image reference [default: from the input, the platform, or the newest]
    #[arg(long, value_name = "VERSION")]
    pub coredns: Option<String>,
    /// A platform, such as k3s, eks or talos, with its version after @; an unknown name gives the list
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
    /// Values for templates, layered in order, as helm -f, terraform -var-file and ansible -e @FILE do
    #[arg(long, value_name = "FILE")]
    values: Vec<String>,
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
    /// Whether the command may edit its input, which must then be read whole.
    #[arg(skip)]
    pub may_edit: bool,
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text
        .split_once('=')
        .filter(|(key, _)| !key.is_empty())
        .ok_or("expected two parts with `=` between")?;
    Ok((key.into(), value.into()))
}

/// The paths, or the working folder if there are none.
pub fn or_here(paths: &[String]) -> Vec<String> {
    if paths.is_empty() {
        vec![".".into()]
    } else {
        paths.to_vec()
    }
}

/// The values in one `--expect` or `DNS-Expect` trailer. A pattern stands alone, since it may hold a comma or a backslash.
pub fn declarations(list: &str) -> Vec<String> {
    if list.starts_with('/') && list.ends_with('/') {
        return vec![list.into()];
    }
    list.split(',')
        .map(|value| portable(value.trim()))
        .collect()
}

/// Leaves the project for the operating system to free. Freeing a large one piece by piece takes a fifth of the run.
pub fn left_to_exit(project: Project) -> &'static Project {
    Box::leak(Box::new(project))
}

impl SettingsArgs {
    pub fn settings(&self) -> Settings {
        let mut settings = Settings::default();
        settings.coredns = self.coredns.clone();
        settings.platform = self.platform.clone();
        settings.mount = self.mount.iter().cloned().collect();
        settings.env = self.env.iter().cloned().collect();
        settings.resolv_conf = self.resolv_conf.clone();
        settings.var = self.var.iter().cloned().collect();
        settings.values = self.values.clone();
        settings.rendered = self.rendered;
        settings.plugin = self.plugin.clone();
        settings.server = self.server.clone();
        settings.cluster = self.cluster.clone();
        settings.upstream = self.upstream.iter().cloned().collect();
        settings.closed_world = self.closed_world;
        settings.select = self.select.clone();
        settings.ignore = self.ignore.clone();
        for path in settings.local_paths_mut() {
            *path = portable(path);
        }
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
        let mut named = self.settings().local_paths();
        named.extend_from_slice(others);
        let disk = Disk::new(paths, &named);
        Arc::new(if self.may_edit {
            disk.for_edits()
        } else {
            disk
        })
    }

    pub fn open(&self, paths: &[String]) -> Result<Project, Error> {
        let portable_paths: Vec<String> = paths.iter().map(|path| portable(path)).collect();
        Project::open(self.disk(paths, &[]), &portable_paths, &self.settings())
    }

    /// The words that give `coreplan query` the same files and settings.
    pub fn query_words(&self, paths: &[String]) -> Vec<String> {
        let with_value = |(key, value): &(String, String)| format!("{key}={value}");
        // The values of variables may be secret.
        let without_value = |(key, _): &(String, String)| format!("{key}=VALUE");
        let flags = [
            ("-f", paths.to_vec()),
            ("--coredns", Vec::from_iter(self.coredns.clone())),
            ("--platform", Vec::from_iter(self.platform.clone())),
            ("--mount", self.mount.iter().map(with_value).collect()),
            ("--env", self.env.iter().map(without_value).collect()),
            ("--resolv-conf", Vec::from_iter(self.resolv_conf.clone())),
            ("--var", self.var.iter().map(without_value).collect()),
            ("--values", self.values.clone()),
            ("--plugin", self.plugin.clone()),
            ("--server", Vec::from_iter(self.server.clone())),
            ("--cluster", self.cluster.clone()),
            ("--upstream", self.upstream.iter().map(with_value).collect()),
        ];
        let mut words = Vec::new();
        for (flag, values) in flags {
            for value in values {
                words.extend([flag.to_string(), value]);
            }
        }
        if self.rendered {
            words.push("--rendered".into());
        }
        if self.closed_world {
            words.push("--closed-world".into());
        }
        words
    }
}
