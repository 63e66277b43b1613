//! The gaps in a container's image and command line, in Kubernetes and in Compose.

use crate::docker::ports;
use crate::document::Node;
use crate::image::{Build, repository};
use crate::record::{Gap, GapKind, Walker, tables};
use crate::release;

/// The flags of CoreDNS that are evaluated, each of which takes a value.
const EVALUATED_FLAGS: [&str; 3] = ["conf", "dns.port", "p"];
const IRRELEVANT_FLAGS: [&str; 1] = ["quiet"];

/// `command_keys` are the two keys that hold the command line.
pub(super) fn image_and_command(walker: &mut Walker, container: &Node, command_keys: [&str; 2]) {
    let mut is_known_program = false;
    if let Some(image) = container.get("image") {
        let reference = image.as_str().unwrap_or_default();
        let build = Build::of(reference);
        is_known_program = build != Build::Custom;
        walker.placeholders(image);
        // Nothing offline tells whether another registry has the image.
        walker.unevaluated(
            image,
            &image.made_text(repository(reference)),
            "the container",
            "the image's repository",
        );
        if !is_known_program || release::version_in(reference).is_none() {
            let help = "its tag does not tell which release and plugins it has";
            walker.gaps.push(Gap::new(
                GapKind::Release,
                image,
                "what this image holds",
                help,
            ));
        }
    }
    for (key, line) in command_keys.iter().filter_map(|key| container.entry(key)) {
        if is_known_program && has_only_known_flags(line) {
            walker.placeholders(line);
        } else {
            walker.unevaluated(key, line, "the container", key.as_str().unwrap_or_default());
        }
    }
}

fn has_only_known_flags(line: &Node) -> bool {
    if line.is_map() || line.items().iter().any(|item| item.as_str().is_none()) {
        return false;
    }
    let texts = line.items().iter().chain([line]).filter_map(Node::as_str);
    let mut words = texts
        .flat_map(|text| text.split([' ', '=']))
        .filter(|word| !word.is_empty());
    while let Some(word) = words.next() {
        let flag = word.trim_start_matches('-');
        if flag != word && EVALUATED_FLAGS.contains(&flag) {
            words.next();
        } else if word != "/coredns" && !IRRELEVANT_FLAGS.contains(&flag) {
            return false;
        }
    }
    true
}

pub(super) fn compose_service(walker: &mut Walker, service: &Node) {
    walker.document(service, &tables::COMPOSE_SERVICE);
    image_and_command(walker, service, ["entrypoint", "command"]);
    for entry in service.items_at("ports") {
        match ports::read(entry).map(|port| port.address) {
            Some(None) => {}
            Some(Some(address)) => walker.unevaluated(
                entry,
                &entry.made_text(address),
                "the service",
                "the address of a port",
            ),
            None => walker.unevaluated(entry, entry, "the service", "ports"),
        }
    }
    for volume in service.items_at("volumes") {
        let source = volume
            .as_str()
            .or(volume.str_at("source"))
            .unwrap_or_default();
        // Only a path in the project is read. A named volume or a path of the host may hold anything.
        if !source.starts_with('.') {
            walker.unevaluated(volume, volume, "the service", "volumes");
        }
    }
}
