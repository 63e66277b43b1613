//! A file of tests. `schemas/test.schema.json` describes the same format.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::sync::Arc;

use coreplan_sources::{Changed, Error, Files, Located, Node, Settings, yaml};
use coreplan_syntax::path;
use serde::Deserialize;
use serde_json::{Value, json};

use super::case::{Case, Words, decode};
use crate::project::Project;

pub(super) fn looks_like_one(text: &str) -> bool {
    text.trim_start_matches('\u{feff}')
        .lines()
        .any(|line| line.starts_with("tests:"))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Header {
    paths: Option<Words>,
    select: Option<Words>,
    coredns: Option<String>,
    platform: Option<String>,
    #[serde(default)]
    services: BTreeMap<String, Words>,
    /// Paths and objects.
    #[serde(default)]
    cluster: Vec<Value>,
    /// A path, or a list of records.
    #[serde(default)]
    upstreams: BTreeMap<String, Words>,
    tests: Vec<Value>,
}

pub(super) struct Suite {
    file: String,
    root: Node,
    header: Header,
    pub cases: Vec<Case>,
}

impl Suite {
    pub fn read(files: &dyn Files, file: &str) -> Result<Self, Error> {
        let text = Located::file(file, files.text(file)?);
        let Ok([root]) = <[Node; 1]>::try_from(yaml::parse(&text)?) else {
            return Err(Error::at(&text.first_line(), "expected one YAML document")
                .with_help("start with `tests:`"));
        };
        let header: Header = decode(&root, &[])?;
        if header.tests.is_empty() {
            return Err(Error::at(&root.place(), "there are no tests here")
                .with_help("add one under `tests:`"));
        }
        let cases = root
            .items_at("tests")
            .iter()
            .map(Case::read)
            .collect::<Result<_, _>>()?;
        Ok(Self {
            file: file.into(),
            root,
            header,
            cases,
        })
    }

    /// The configurations under test, in the world that this file describes. `flags` win over it.
    pub fn open(
        &self,
        files: &Arc<dyn Files>,
        subjects: &[String],
        flags: &Settings,
    ) -> Result<Project, Error> {
        let header = &self.header;
        let folder = path::parent(&self.file);
        let mut settings = flags.clone();
        settings.coredns = settings.coredns.or(header.coredns.clone());
        settings.platform = settings.platform.or(header.platform.clone());
        if settings.select.is_empty() && subjects.is_empty() {
            settings
                .select
                .extend(header.select.iter().flat_map(Words::all).cloned());
        }
        // What is inline is handed over as files that exist only in memory.
        let mut inline = Vec::new();
        let services = header
            .services
            .iter()
            .map(|(name, addresses)| self.service(name, addresses.all()));
        let mut objects = services.collect::<Result<Vec<_>, _>>()?;
        for item in &header.cluster {
            match item.as_str() {
                Some(file) => settings.cluster.push(path::join(folder, file)),
                None => objects.push(item.clone()),
            }
        }
        if !objects.is_empty() {
            let name = format!("{} (cluster)", self.file);
            settings.cluster.push(name.clone());
            inline.push((
                name,
                json!({ "kind": "List", "items": objects }).to_string(),
            ));
        }
        for (address, source) in &header.upstreams {
            let file = match source {
                Words::One(file) => path::join(folder, file),
                Words::Many(records) => {
                    inline.push((
                        format!("{} (upstream {address})", self.file),
                        records.join("\n"),
                    ));
                    inline[inline.len() - 1].0.clone()
                }
            };
            settings.upstream.entry(address.clone()).or_insert(file);
        }
        let named = header.paths.as_ref().map(|paths| {
            paths
                .all()
                .iter()
                .map(|written| path::join(folder, written))
                .collect()
        });
        let paths: Vec<String> = if subjects.is_empty() {
            named.unwrap_or(vec![folder.into()])
        } else {
            subjects.into()
        };
        let files: Arc<dyn Files> = Arc::new(Changed::new(files, inline));
        // Most names are paths, and those in this file start at its folder.
        if flags.select.is_empty() && !settings.select.is_empty() {
            let mut local = settings.clone();
            for name in local.select.iter_mut() {
                *name = path::join(folder, name);
            }
            if let Ok(project) = Project::open(files.clone(), &paths, &local) {
                return Ok(project);
            }
        }
        Project::open(files, &paths, &settings)
    }

    fn service(&self, full_name: &str, addresses: &[String]) -> Result<Value, Error> {
        let parts = full_name.split_once('/').filter(|_| {
            !addresses.is_empty()
                && addresses
                    .iter()
                    .all(|address| address.parse::<IpAddr>().is_ok())
        });
        let Some((namespace, name)) = parts else {
            let key = self
                .root
                .get("services")
                .and_then(|services| services.entry(full_name))
                .map_or(&self.root, |entry| &entry.0);
            return Err(
                Error::at(&key.place(), "expected `NAMESPACE/NAME: ADDRESS`")
                    .with_help("put other Services under `cluster:`"),
            );
        };
        let spec = json!({ "clusterIP": addresses[0], "clusterIPs": addresses, "ports": [{ "port": 80 }] });
        Ok(
            json!({ "kind": "Service", "metadata": { "name": name, "namespace": namespace }, "spec": spec }),
        )
    }
}
