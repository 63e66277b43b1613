//! The files that a service's container gets: from its image, its volumes and its configs.

use coreplan_syntax::{Need, path};

use super::dollars;
use crate::carriers::Scope;
use crate::container::{Content, Mount};
use crate::docker::project::Service;
use crate::document::Node;
use crate::text::Place;

pub(super) struct Mounted {
    pub mount: Mount,
    /// Where the mount is written or, for a config with `content`, where that is.
    pub place: Place,
}

pub(super) fn read(scope: &Scope, service: &Service) -> Vec<Mounted> {
    let mut all: Vec<Mounted> = service
        .node
        .items_at("copies")
        .iter()
        .flat_map(|copy| copied(scope, service, copy))
        .collect();
    let volumes = service
        .node
        .items_at("volumes")
        .iter()
        .filter_map(|volume| volume_of(service, volume));
    let configs = service
        .node
        .items_at("configs")
        .iter()
        .filter_map(|reference| config(service, reference));
    for mounted in volumes.chain(configs) {
        // A mount hides what the image or an earlier file of the project put at its path.
        all.retain(|earlier| earlier.mount.path != mounted.mount.path);
        all.push(mounted);
    }
    all
}

fn opaque(target: &str) -> Mount {
    Mount::exact(
        target,
        Content::Opaque(Need::new(target, format!("--mount {target}=LOCAL"))),
    )
}

fn copied(scope: &Scope, service: &Service, copy: &Node) -> Vec<Mounted> {
    let files = &scope.surroundings.files;
    let target = copy.str_at("target").unwrap_or_default();
    let place = copy.place();
    if let Some(text) = copy.get("content").and_then(Node::located) {
        return vec![Mounted {
            mount: Mount::exact(target, Content::File(text)),
            place,
        }];
    }
    let Some((context, source)) = service.context.as_ref().zip(copy.str_at("source")) else {
        return Vec::new();
    };
    let source = path::join(context, source.trim_start_matches('/'));
    let mut sources = vec![source.clone()];
    if let Ok(pattern) = glob::Pattern::new(path::file_name(&source))
        && source.contains(['*', '?'])
    {
        let names = files
            .list(path::parent(&source))
            .into_iter()
            .filter(|name| pattern.matches(name));
        sources = names
            .map(|name| path::join(path::parent(&source), &name))
            .collect();
    }
    let mounted = |source: String| {
        // A folder gives its content, and a file keeps its name if the target is a folder.
        let keeps_name = target.ends_with('/') && !files.is_folder(&source);
        let target = if keeps_name {
            path::join(target, path::file_name(&source))
        } else {
            target.into()
        };
        Mounted {
            mount: Mount::partial(&target, Content::Local(source)),
            place: place.clone(),
        }
    };
    sources.into_iter().map(mounted).collect()
}

fn volume_of(service: &Service, volume: &Node) -> Option<Mounted> {
    let (source, target) = match volume.as_str() {
        Some(text) => {
            let mut parts = text.split(':');
            (parts.next()?, parts.next()?)
        }
        None => (
            volume.str_at("source").unwrap_or_default(),
            volume.str_at("target")?,
        ),
    };
    // A named volume or a path of the host may hold anything.
    let is_in_project = source.starts_with('.') && !source.contains('$');
    let mount = if is_in_project {
        Mount::partial(target, Content::Local(path::join(&service.folder, source)))
    } else {
        opaque(target)
    };
    Some(Mounted {
        mount,
        place: volume.place(),
    })
}

fn config(service: &Service, reference: &Node) -> Option<Mounted> {
    let name = reference.as_str().or(reference.str_at("source"))?;
    let target = path::join("/", reference.str_at("target").unwrap_or(name));
    let config = service
        .configs
        .as_ref()
        .and_then(|configs| configs.get(name));
    if let Some((key, content)) = config.and_then(|config| config.entry("content")) {
        let text = dollars::unescaped(&service.variables.fill(&content.located()?));
        return Some(Mounted {
            mount: Mount::exact(&target, Content::File(text)),
            place: key.place(),
        });
    }
    let file = config
        .and_then(|config| config.get("file"))
        .map(|file| service.variables.fill_all(file));
    let mount = match file.as_ref().and_then(Node::as_str) {
        Some(file) => Mount::partial(&target, Content::Local(path::join(&service.folder, file))),
        None => opaque(&target),
    };
    Some(Mounted {
        mount,
        place: reference.place(),
    })
}
