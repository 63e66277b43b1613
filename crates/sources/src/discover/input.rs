//! What one file turns out to be.

use coreplan_syntax::{Diagnostic, path};

use super::Unreadable;
use crate::described;
use crate::docker::dockerfile;
use crate::error::Error;
use crate::files::Wanted;
use crate::library::{Library, Objects, invalid};
use crate::record::{Feed, Gap, GapKind};
use crate::settings::Settings;
use crate::sniff::{self, Interest};
use crate::text::{Located, Place};
use crate::{hcl, nix};

pub(super) const NO_MENTION: &str = "it does not mention CoreDNS";

pub(super) enum Input {
    Corefile(Located),
    Objects(Objects),
    /// It is parsed only if it stands beside a carrier.
    Companion,
    Skipped(String),
    Unread(Unreadable),
}

/// Whether a search opens a file of this name.
pub(super) fn is_candidate(file: &str) -> bool {
    sniff::has_yaml_name(file)
        || hcl::has_its_name(file)
        || sniff::has_corefile_name(file)
        || sniff::is_kustomization(file)
        || sniff::is_dockerfile(file)
        || file.ends_with(".nix")
        || file.ends_with(".conf")
}

/// Only a file that was named can give an error.
pub(super) fn read(
    library: &Library,
    wanted: &Wanted,
    settings: &Settings,
) -> Result<Input, Error> {
    let input = classify(library, wanted, settings);
    if let Ok(Input::Corefile(text)) = &input
        && let Err(error) = library.utf8_text(&wanted.file)
    {
        return if wanted.is_named {
            Err(error)
        } else {
            Ok(Input::Unread(Unreadable::Invalid(invalid(&error, text))))
        };
    }
    input.or_else(|error| {
        let text = library.text(&wanted.file).ok();
        let cause = text
            .filter(|text| sniff::seems_to_hold_corefile(text.content()))
            .map(|text| unread(&error, &text));
        match cause {
            _ if wanted.is_named => Err(error),
            Some(cause) => Ok(Input::Unread(cause)),
            None => Ok(Input::Skipped(error.message().into())),
        }
    })
}

/// A template may be sound once it is rendered, so it is only a gap.
pub(crate) fn unread(error: &Error, text: &Located) -> Unreadable {
    let diagnostic = invalid(error, text);
    if sniff::is_template(diagnostic.span.content()) {
        unrendered(diagnostic)
    } else {
        Unreadable::Invalid(diagnostic)
    }
}

/// A template that coreplan cannot render may still be one that the real tool can.
pub(super) fn unrendered(diagnostic: Diagnostic<Place>) -> Unreadable {
    let place = diagnostic.span.clone();
    let feeds = Feed::lines(&place.text);
    let what = format!("this template, since it has {}", diagnostic.message);
    Unreadable::Gap(
        Gap::at(
            GapKind::Template,
            place,
            what,
            "render it with --via COMMAND",
        )
        .fed_by(feeds),
    )
}

fn classify(library: &Library, wanted: &Wanted, settings: &Settings) -> Result<Input, Error> {
    let Wanted { file, is_named, .. } = wanted;
    let has_yaml_name = sniff::has_yaml_name(file);
    if has_yaml_name && !is_named {
        match library.interest(file)? {
            Interest::None => return Ok(Input::Skipped(NO_MENTION.into())),
            Interest::Companion | Interest::Flux => return Ok(Input::Companion),
            Interest::Carrier => {}
        }
    }
    let text = library.text(file)?;
    // CoreDNS starts with a blank Corefile. That is a slip, unless the user says that there is nothing else.
    let is_meant = settings.closed_world && path::file_name(file) == "Corefile";
    if let Some(why) = sniff::unusable(text.content()).filter(|_| !is_meant) {
        return Ok(Input::Skipped(why.into()));
    }
    if file.ends_with(".nix") || sniff::is_dockerfile(file) {
        if !text.content().to_lowercase().contains("coredns") {
            return Ok(Input::Skipped(NO_MENTION.into()));
        }
        let document = if file.ends_with(".nix") {
            nix::read(&text)
        } else {
            dockerfile::read(&text, None, &settings.var)?
        };
        return Ok(Input::Objects([document].into()));
    }
    if !is_named && file.ends_with(".conf") && !sniff::has_corefile_name(file) {
        let other = || Input::Skipped("it does not look like a Corefile".into());
        return Ok(if sniff::is_plainly_corefile(text.content()) {
            Input::Corefile(text)
        } else {
            other()
        });
    }
    if hcl::has_its_name(file) {
        let objects = library.objects(file, settings)?;
        return Ok(if objects.is_empty() && !is_named {
            Input::Companion
        } else {
            Input::Objects(objects)
        });
    }
    if described::is_description(text.content()) {
        let objects = library.objects(file, settings)?;
        return Ok(if objects.is_empty() {
            Input::Skipped(
                "it describes no ConfigMap; use `kubectl get -o yaml` for other objects".into(),
            )
        } else {
            Input::Objects(objects)
        });
    }
    let is_yaml = has_yaml_name && !sniff::starts_as_corefile(text.content());
    if is_yaml || sniff::starts_object(text.content()) {
        return library.objects(file, settings).map(Input::Objects);
    }
    let is_surely_one = path::file_name(file) == "Corefile"
        || sniff::has_corefile_name(file)
            && (*is_named || text.content().trim_start().starts_with("{{"));
    Ok(
        match sniff::unlike_corefile(text.content()).filter(|_| !is_surely_one) {
            Some(why) => Input::Skipped(why.into()),
            None => Input::Corefile(text),
        },
    )
}
