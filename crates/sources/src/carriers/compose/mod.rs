//! A Compose service or a Dockerfile that runs CoreDNS on a Corefile of the project.

mod dollars;
mod mounts;

use coreplan_coredns::server::Protocol;
use coreplan_syntax::{Lookup, Need, path};

use super::not_found::{self, Sought};
use super::{Draft, Scope};
use crate::configuration::Carrier;
use crate::container::{Content, Mount};
use crate::docker::project::{Reader, Service};
use crate::docker::variables::Variables;
use crate::docker::{dockerfile, ports};
use crate::document::Node;
use crate::error::Error;
use crate::image::Build;
use crate::sniff;
use crate::text::Located;
use mounts::Mounted;

/// With any of these keys, a container may have files or a program that are not known.
const OPEN_ENDED: [&str; 6] = [
    "build",
    "instructions",
    "extends",
    "volumes_from",
    "secrets",
    "entrypoint",
];

pub(super) fn find(scope: &Scope) -> Result<Vec<Draft>, Error> {
    let reader = Reader {
        files: &*scope.surroundings.files,
        settings: &scope.surroundings.settings,
    };
    let mut drafts = Vec::new();
    for object in scope.objects.iter() {
        if object.kind() == dockerfile::KIND {
            let mut found = draft(scope, &reader, Carrier::Dockerfile, &reader.image(object))?;
            if let Some(draft) = &mut found {
                draft.record.presumed_from = Some(object.source.name().into());
            }
            drafts.extend(found);
        } else if object.kind().is_empty() && object.get("services").is_some_and(Node::is_map) {
            for service in reader.services(object)? {
                drafts.extend(draft(scope, &reader, Carrier::Compose, &service)?);
            }
        }
    }
    Ok(drafts)
}

pub(super) fn is_file(document: &Node) -> bool {
    document.kind().is_empty()
        && ["services", "configs"]
            .iter()
            .all(|key| document.get(key).is_some_and(Node::is_map))
}

fn draft(
    scope: &Scope,
    reader: &Reader,
    carrier: Carrier,
    service: &Service,
) -> Result<Option<Draft>, Error> {
    let node = &service.node;
    let words = command_line(node);
    let Some(image) = node.get("image").and_then(Node::located) else {
        return Ok(None);
    };
    if !image.content().contains("coredns")
        && !words
            .iter()
            .any(|(word, _)| path::file_name(word) == "coredns")
    {
        return Ok(None);
    }
    let build = Build::of(image.content());
    let mut draft = scope.draft(carrier, node.place());
    draft.compose_service = Some(node.clone());
    draft.record.files.extend(service.files.iter().cloned());
    draft.image.custom =
        build == Build::Custom || node.get("build").is_some() || node.get("instructions").is_some();
    draft.stated_release = Some(image).filter(|image| build.states_release(image.content()));
    let release = scope.release(&draft)?;
    draft.container.working_directory = path::join(
        "/",
        node.str_at("working_dir")
            .unwrap_or(build.working_directory(release.release)),
    );
    draft.default_port = flag(&words, &["dns.port", "p"]).and_then(|(port, _)| port.parse().ok());
    draft.ports.extend(
        node.items_at("ports")
            .iter()
            .filter_map(ports::read)
            .map(|port| port.mapping),
    );
    let dns = draft
        .ports
        .iter()
        .find(|mapping| mapping.published == 53 && mapping.protocol == Protocol::Udp);
    draft.pod_port = dns.and_then(|mapping| mapping.target);
    let conf = flag(&words, &["conf"]);
    draft.corefile = path::join(
        &draft.container.working_directory,
        conf.map_or("Corefile", |(conf, _)| conf),
    );
    environment(scope, reader, service, &mut draft);
    let mounted = mounts::read(scope, service);
    draft
        .container
        .mounts
        .extend(mounted.iter().map(|mounted| mounted.mount.clone()));

    if let Some(text) = draft.container.afresh().located(&draft.corefile) {
        let is_inline = |mounted: &&Mounted| {
            mounted.mount.path == draft.corefile
                && matches!(mounted.mount.content, Content::File(_))
        };
        draft.home = mounted
            .iter()
            .rfind(is_inline)
            .map_or_else(|| text.first_line(), |mounted| mounted.place.clone());
        draft.name = service
            .layer
            .clone()
            .unwrap_or_else(|| draft.home.file().into());
        draft
            .container
            .mounts
            .push(Mount::exact(&draft.corefile, Content::File(text)));
        return Ok(Some(draft));
    }
    // Whoever runs an image may still mount a Corefile, and a mount over the path may get one before it is used.
    let is_covered = mounted
        .iter()
        .any(|mounted| path::below(&mounted.mount.path, &draft.corefile).is_some());
    let is_certain = carrier == Carrier::Compose
        && build != Build::Custom
        && !is_covered
        && OPEN_ENDED.iter().all(|key| node.get(key).is_none())
        && !words.iter().any(|(word, _)| word.contains(['$', '{']));
    let Some((likely, mounted)) = likely_corefile(&draft, &mounted).filter(|_| is_certain) else {
        return Ok(None);
    };
    let sought = match conf {
        Some((_, line)) => Sought::Named(line.place()),
        // The folder in which the image starts depends on its release.
        None if release.is_guess() => return Ok(None),
        None => Sought::ByDefault(mounted.place.clone(), release.release),
    };
    not_found::report(&mut draft, sought, Some(&likely));
    Ok(Some(draft))
}

/// The path of a mounted file that is named like a Corefile.
fn likely_corefile<'a>(draft: &Draft, all: &'a [Mounted]) -> Option<(String, &'a Mounted)> {
    let container = draft.container.afresh();
    all.iter().find_map(|mounted| {
        let paths = [
            mounted.mount.path.clone(),
            path::join(&mounted.mount.path, "Corefile"),
        ];
        let mut paths = paths
            .into_iter()
            .filter(|path| sniff::has_corefile_name(path));
        Some((
            paths.find(|path| container.located(path).is_some())?,
            mounted,
        ))
    })
}

/// Each word of the entrypoint and the command, with the string that it stands in.
fn command_line(service: &Node) -> Vec<(&str, &Node)> {
    let lines = ["entrypoint", "command"]
        .into_iter()
        .filter_map(|key| service.get(key));
    let mut words = Vec::new();
    for part in lines.flat_map(|line| line.items().iter().chain([line])) {
        let own = part
            .as_str()
            .unwrap_or_default()
            .split([' ', '\n', '=', '"', '\'']);
        words.extend(own.filter(|word| !word.is_empty()).map(|word| (word, part)));
    }
    words
}

/// The value of the last flag with one of these names.
fn flag<'a>(words: &[(&'a str, &'a Node)], names: &[&str]) -> Option<(&'a str, &'a Node)> {
    let is_it = |word: &str| word.starts_with('-') && names.contains(&word.trim_start_matches('-'));
    words
        .windows(2)
        .rfind(|pair| is_it(pair[0].0))
        .map(|pair| pair[1])
}

/// The image's variables are among those of `environment`, which win over the env files.
fn environment(scope: &Scope, reader: &Reader, service: &Service, draft: &mut Draft) {
    let mut variables = Variables::default();
    for entry in service
        .node
        .get("env_file")
        .into_iter()
        .flat_map(|files| files.items().iter().chain([files]))
    {
        let Some(written) = entry.as_str().or(entry.str_at("path")) else {
            continue;
        };
        let file = path::join(&service.folder, written);
        match reader.text(&file) {
            Some(text) => variables.add_file(&text),
            // A file that is not here may replace any value before it.
            None => variables.values.clear(),
        }
        draft.record.files.insert(file);
    }
    let mut values: Vec<(String, Option<Located>)> = variables
        .values
        .into_iter()
        .map(|(name, value)| (name, Some(value)))
        .collect();
    for (name, value) in service
        .node
        .get("environment")
        .map_or(&[][..], Node::entries)
    {
        let name = name.as_str().unwrap_or_default();
        let is_of_image = sniff::is_dockerfile(value.source.name());
        // A name without a value takes the host's.
        let value = if value.as_str().is_some() {
            value.located()
        } else {
            service.variables.values.get(name).cloned()
        };
        values.insert(
            if is_of_image { 0 } else { values.len() },
            (name.into(), value),
        );
    }
    let placeholders = scope.placeholders(draft);
    for (name, value) in values {
        let value = match value
            .map(|text| placeholders.prepare(text))
            .filter(|text| text.text().holes.is_empty())
        {
            Some(text) => Lookup::Known(text.content().replace("$$", "$")),
            None => Lookup::Unknown(Need::new(
                format!("the variable {name}"),
                format!("--env {name}=VALUE"),
            )),
        };
        draft.container.env.insert(name, value);
    }
}
