//! Puts together what the input and the settings say of the binary's plugins.

use coreplan_coredns::Release;
use coreplan_coredns::world::Image;

use super::Draft;
use crate::configuration::Carrier;
use crate::error::Error;
use crate::external_plugins;
use crate::image::{Build, is_named_like_official};
use crate::release::version_in;
use crate::settings::Settings;

pub(super) fn of(draft: &Draft, settings: &Settings) -> Result<Image, Error> {
    let mut image = draft.image.clone();
    image.extra_plugins.extend(settings.plugin.iter().cloned());
    image.extra_plugins.extend(settings.plugins.keys().cloned());
    if let Some(platform) = draft.platform {
        image
            .extra_plugins
            .extend(platform.spec.plugins.iter().map(ToString::to_string));
    }
    image.described = external_plugins::describe(&settings.plugins)?;
    image.custom &= !settings.closed_world;

    let flag = settings.coredns.as_deref();
    let stated = draft.stated_release.as_ref().map(|stated| stated.content());
    let is_given = flag.is_some_and(|reference| Build::of(reference) != Build::Custom);
    let is_implied = draft.platform.is_some()
        || draft.implied_release.is_some()
        || draft.carrier == Carrier::Helm;
    image.is_unstated = !is_given
        && !is_implied
        && stated.is_none()
        && draft.workload.is_none()
        && !settings.closed_world;
    image.is_likely_mirror = stated.is_some_and(is_named_like_official);
    let version = flag.or(stated).and_then(version_in);
    image.is_newer = version.is_some_and(|(version, _)| version > Release::newest().version());
    Ok(image)
}
