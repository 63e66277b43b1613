//! The services of a Compose file, with its override files, its `.env` and its Dockerfiles.

use std::collections::BTreeSet;

use coreplan_syntax::path;

use super::dockerfile;
use super::variables::Variables;
use crate::document::{Node, Value, tree, yaml};
use crate::error::Error;
use crate::files::Files;
use crate::settings::Settings;
use crate::sniff::{self, Interest};
use crate::text::Located;

/// In the order in which Compose looks for them.
const DEFAULT_FILES: [&str; 4] = [
    "compose.yaml",
    "compose.yml",
    "docker-compose.yml",
    "docker-compose.yaml",
];
/// The keys whose lists an override replaces. It adds to all other lists.
const REPLACED: [&str; 3] = ["command", "entrypoint", "test"];

/// One container, as Compose would start it.
pub(crate) struct Service {
    pub node: Node,
    /// The project's `configs`.
    pub configs: Option<Node>,
    /// The folder at which relative paths start.
    pub folder: String,
    /// The folder at which the sources of `copies` start, if the image is built here.
    pub context: Option<String>,
    /// The file that is laid over the default one with `-f`, if there is one.
    pub layer: Option<String>,
    pub variables: Variables,
    /// Those that were read for it, or looked for in vain.
    pub files: BTreeSet<String>,
}

pub(crate) struct Reader<'a> {
    pub files: &'a dyn Files,
    pub settings: &'a Settings,
}

impl Reader<'_> {
    /// The services of `file`, once for each set of files that it may be run with.
    ///
    /// A file beside a default one gives none of the services that both have, since it is a layer over those.
    pub fn services(&self, file: &Node) -> Result<Vec<Service>, Error> {
        let own = file.source.name();
        let folder = path::parent(own);
        let mut names = self.files.list(folder);
        names.retain(|name| is_compose_name(name));
        names.sort();
        let default = DEFAULT_FILES
            .iter()
            .find(|default| names.iter().any(|name| name == *default));
        let Some(default) = default
            .map(|name| path::join(folder, name))
            .filter(|_| is_compose_name(path::file_name(own)))
        else {
            return Ok(self.layered(file, None, &|_| true));
        };
        let base = if default == own {
            Some(file.clone())
        } else {
            self.document(&default)?
        };
        let Some(base) = base else {
            return Ok(self.layered(file, None, &|_| true));
        };
        if default != own {
            let is_in_base = |name: &str| {
                base.get("services")
                    .is_some_and(|services| services.get(name).is_some())
            };
            // The default file gives these services itself, if a search takes it.
            let is_taken = sniff::interest(&default, base.source.content()) == Interest::Carrier;
            let mut services = self.layered(file, None, &|name| !is_in_base(name));
            if !is_taken {
                services.extend(self.layered(&base, Some(file), &is_in_base));
            }
            return Ok(services);
        }
        let mut automatic = None;
        let mut services = Vec::new();
        for name in names
            .iter()
            .filter(|name| !DEFAULT_FILES.contains(&name.as_str()))
        {
            let Some(layer) = self.document(&path::join(folder, name))? else {
                continue;
            };
            if is_override(name) {
                automatic.get_or_insert(layer);
            } else {
                let is_in_layer = |name: &str| {
                    layer
                        .get("services")
                        .is_some_and(|services| services.get(name).is_some())
                };
                services.extend(self.layered(&base, Some(&layer), &is_in_layer));
            }
        }
        services.splice(0..0, self.layered(&base, automatic.as_ref(), &|_| true));
        Ok(services)
    }

    /// A Dockerfile by itself. Its context is the nearest folder, from its own upwards, that has what it copies.
    pub fn image(&self, dockerfile: &Node) -> Service {
        let folder = path::parent(dockerfile.source.name());
        let has_sources = |context: &String| {
            let mut sources = dockerfile
                .items_at("copies")
                .iter()
                .filter_map(|copy| copy.str_at("source"));
            sources.all(|source| {
                source.contains('*')
                    || matches!(self.files.read(&path::join(context, source)), Ok(Some(_)))
            })
        };
        let context = self
            .files
            .ancestors(folder)
            .find(has_sources)
            .map(|context| self.files.direct(context));
        Service {
            node: tree::without(dockerfile, "kind"),
            configs: None,
            folder: folder.into(),
            context: Some(context.unwrap_or_else(|| folder.into())),
            layer: None,
            variables: Variables::default(),
            files: BTreeSet::new(),
        }
    }

    /// The text of a file, if there is one.
    pub fn text(&self, file: &str) -> Option<Located> {
        self.files
            .text(file)
            .ok()
            .map(|text| Located::file(file, text))
    }

    fn document(&self, file: &str) -> Result<Option<Node>, Error> {
        let Some(text) = self.text(file) else {
            return Ok(None);
        };
        Ok(yaml::parse_template(&text, self.settings)?
            .into_iter()
            .next())
    }

    fn layered(
        &self,
        base: &Node,
        layer: Option<&Node>,
        is_wanted: &dyn Fn(&str) -> bool,
    ) -> Vec<Service> {
        let folder = path::parent(base.source.name());
        let env_file = path::join(folder, ".env");
        let mut variables = Variables::default();
        // The shell's working folder is the project's.
        variables
            .values
            .insert("PWD".into(), Located::preset("PWD", "."));
        if let Some(text) = self.text(&env_file) {
            variables.add_file(&text);
        }
        variables.add_given(&self.settings.var);
        let layer_file = layer.map(|layer| layer.source.name().to_string());
        let files: BTreeSet<String> = [env_file, base.source.name().into()]
            .into_iter()
            .chain(layer_file.clone())
            .collect();
        let mut project = with_maps(base);
        if let Some(layer) = layer {
            project = merge(&project, &with_maps(layer), "");
        }
        let mut services = Vec::new();
        for (name, node) in project.get("services").map_or(&[][..], Node::entries) {
            if is_wanted(name.as_str().unwrap_or_default()) {
                let service = Service {
                    node: variables.fill_all(node),
                    configs: project.get("configs").cloned(),
                    folder: folder.into(),
                    context: None,
                    layer: layer_file
                        .clone()
                        .filter(|file| !is_override(path::file_name(file))),
                    variables: variables.clone(),
                    files: files.clone(),
                };
                services.push(self.built(service));
            }
        }
        services
    }

    /// Lays a service over the Dockerfile that it is built from, if that can be read.
    fn built(&self, mut service: Service) -> Service {
        let Some(build) = service.node.get("build") else {
            return service;
        };
        let context = path::join(
            &service.folder,
            build.as_str().or(build.str_at("context")).unwrap_or("."),
        );
        let file = path::join(&context, build.str_at("dockerfile").unwrap_or("Dockerfile"));
        let image = self
            .text(&file)
            .and_then(|text| dockerfile::read(&text, Some(build), &self.settings.var).ok());
        service.files.insert(file);
        if let Some(image) = image {
            // `image` then only names the result.
            let own = tree::without(&tree::without(&service.node, "image"), "build");
            let image = if own.get("entrypoint").is_some() {
                tree::without(&image, "command")
            } else {
                image
            };
            service.node = own.with_value(merge(&tree::without(&image, "kind"), &own, "").value);
            service.context = Some(context);
        }
        service
    }
}

fn is_compose_name(name: &str) -> bool {
    (name.starts_with("compose.") || name.starts_with("docker-compose"))
        && (name.ends_with(".yaml") || name.ends_with(".yml"))
}

fn is_override(name: &str) -> bool {
    DEFAULT_FILES.contains(&name.replacen(".override", "", 1).as_str())
        && name.contains(".override")
}

/// The file, with each list of `NAME=VALUE` written as a map.
fn with_maps(file: &Node) -> Node {
    let entry = |item: &Node| {
        let text = item.located()?;
        Some(match text.content().split_once('=') {
            Some((name, _)) => (
                tree::word(item, name),
                item.with_value(Value::Text(text.part(name.len() + 1..text.content().len()))),
            ),
            None => (item.clone(), item.with_value(Value::Null)),
        })
    };
    let as_map = |list: &Node| {
        if list.is_map() {
            list.clone()
        } else {
            tree::map(list, list.items().iter().filter_map(entry))
        }
    };
    let service = |(name, service): &(Node, Node)| {
        (
            name.clone(),
            tree::changed(
                &tree::changed(service, "environment", &as_map),
                "build.args",
                &as_map,
            ),
        )
    };
    tree::changed(file, "services", &|services| {
        tree::map(services, services.entries().iter().map(service))
    })
}

/// Lays the value `over` of `key` over the earlier one.
fn merge(under: &Node, over: &Node, key: &str) -> Node {
    match (&under.value, &over.value) {
        (Value::List(old), Value::List(new)) if !REPLACED.contains(&key) => {
            over.made_list(old.iter().chain(new.iter()).cloned())
        }
        (Value::Map(_), Value::Map(entries)) => {
            let merged = entries.iter().map(|(key, value)| {
                let name = key.as_str().unwrap_or_default();
                let after_key = key
                    .source
                    .content()
                    .get(key.range.end..)
                    .unwrap_or_default()
                    .trim_start_matches([':', ' ']);
                let value = match under.get(name) {
                    _ if after_key.starts_with("!reset") => value.with_value(Value::Null),
                    Some(old) if !after_key.starts_with("!override") => merge(old, value, name),
                    _ => value.clone(),
                };
                (key.clone(), value)
            });
            tree::united(Some(under), &tree::map(over, merged))
        }
        _ => over.clone(),
    }
}
