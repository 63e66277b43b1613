//! A Compose service whose Corefile is one of the file's `configs`, or a file that it mounts.

mod dollars;

use coreplan_syntax::{Lookup, Need, path};

use super::{Draft, Scope};
use crate::configuration::Carrier;
use crate::container::{Content, Mount};
use crate::document::Node;
use crate::error::Error;
use crate::image::Build;

pub(super) fn find(scope: &Scope) -> Result<Vec<Draft>, Error> {
    let mut drafts = Vec::new();
    for file in scope
        .objects
        .iter()
        .filter(|object| object.kind().is_empty())
    {
        for (_, service) in file.get("services").map_or(&[][..], Node::entries) {
            drafts.extend(draft(scope, file, service)?);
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

fn draft(scope: &Scope, file: &Node, service: &Node) -> Result<Option<Draft>, Error> {
    let image = service
        .get("image")
        .and_then(Node::located)
        .filter(|image| image.content().contains("coredns"));
    let Some(image) = image else { return Ok(None) };
    let build = Build::of(image.content());
    let mut draft = scope.draft(Carrier::Compose, service.place());
    draft.image.custom = build == Build::Custom || service.get("build").is_some();
    draft.compose_service = Some(service.clone());
    draft.stated_release = Some(image).filter(|image| build.states_release(image.content()));
    let folder = service
        .str_at("working_dir")
        .unwrap_or(build.working_directory(scope.release(&draft)?.release));
    draft.container.working_directory = path::join("/", folder);
    draft.default_port = flag(service, &["dns.port", "p"]).and_then(|port| port.parse().ok());
    let stated =
        flag(service, &["conf"]).map(|conf| path::join(&draft.container.working_directory, conf));
    draft.corefile =
        stated.unwrap_or_else(|| path::join(&draft.container.working_directory, "Corefile"));
    environment(scope, &mut draft, service);
    let local = |name: &str| Content::Local(path::join(path::parent(file.source.name()), name));
    for volume in service.items_at("volumes") {
        let short = volume
            .as_str()
            .and_then(|text| text.split(':').next().zip(text.split(':').nth(1)));
        let pair = short
            .or(volume.str_at("source").zip(volume.str_at("target")))
            .filter(|(from, _)| from.starts_with('.'));
        draft
            .container
            .mounts
            .extend(pair.map(|(from, to)| Mount::partial(to, local(from))));
    }
    let mut home = None;
    for reference in service.items_at("configs") {
        let Some(name) = reference.as_str().or(reference.str_at("source")) else {
            continue;
        };
        let Some(config) = file.get("configs").and_then(|configs| configs.get(name)) else {
            continue;
        };
        let target = path::join("/", reference.str_at("target").unwrap_or(name));
        if let Some((key, text)) = config
            .entry("content")
            .and_then(|(key, value)| Some((key, value.located()?)))
        {
            home = home.or((target == draft.corefile).then(|| key.place()));
            draft.container.mounts.push(Mount::exact(
                &target,
                Content::File(dollars::interpolated(
                    &text,
                    &scope.surroundings.settings.var,
                )),
            ));
        }
        draft.container.mounts.extend(
            config
                .str_at("file")
                .map(|name| Mount::partial(&target, local(name))),
        );
    }
    if let Some(home) = home {
        return Ok(Some(Draft { home, ..draft }));
    }
    let Some(text) = draft.container.afresh().located(&draft.corefile) else {
        return Ok(None);
    };
    let name = text.name().into();
    let home = text.first_line();
    draft
        .container
        .mounts
        .push(Mount::exact(&draft.corefile, Content::File(text)));
    Ok(Some(Draft {
        name,
        home,
        ..draft
    }))
}

fn flag<'a>(service: &'a Node, names: &[&str]) -> Option<&'a str> {
    let lines = ["entrypoint", "command"]
        .into_iter()
        .filter_map(|key| service.get(key));
    let parts = lines
        .flat_map(|line| line.items().iter().chain([line]))
        .filter_map(Node::as_str);
    let words: Vec<&str> = parts
        .flat_map(|part| part.split([' ', '\n', '=', '"', '\'']))
        .filter(|word| !word.is_empty())
        .collect();
    words
        .windows(2)
        .rfind(|pair| pair[0].starts_with('-') && names.contains(&pair[0].trim_start_matches('-')))
        .map(|pair| pair[1])
}

fn environment(scope: &Scope, draft: &mut Draft, service: &Node) {
    let Some(variables) = service.get("environment") else {
        return;
    };
    let placeholders = scope.placeholders(draft);
    let listed = variables.items().iter().filter_map(|item| {
        let value = placeholders
            .resolve(item)
            .and_then(|text| Some(text.split_once('=')?.1.to_string()));
        Some((item.as_str()?.split('=').next()?, value))
    });
    let mapped = variables.entries().iter().filter_map(|(name, value)| {
        Some((
            name.as_str()?,
            value.as_str().and_then(|_| placeholders.resolve(value)),
        ))
    });
    for (name, value) in listed.chain(mapped) {
        let unknown = || {
            Lookup::Unknown(Need::new(
                format!("the variable {name}"),
                format!("--env {name}=VALUE"),
            ))
        };
        draft.container.env.insert(
            name.into(),
            value
                .filter(|text| !text.contains('$'))
                .map_or_else(unknown, Lookup::Known),
        );
    }
}
