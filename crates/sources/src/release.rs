//! Which CoreDNS release a configuration runs, and why.

use coreplan_coredns::Release;
use coreplan_coredns::release::Version;

use crate::error::Error;
use crate::platforms::Platform;
use crate::text::{Located, Place};

/// The release that a configuration is loaded on.
#[derive(Clone, Debug)]
pub struct Choice {
    pub release: Release,
    pub source: ReleaseSource,
    /// The version that was named, if it is newer than any that is known. The newest stands in for it.
    pub newer: Option<Version>,
    /// The version or image reference in the user's files, if they state one. A flag does not remove it.
    pub stated: Option<Located>,
}

/// Where a configuration's release comes from.
#[derive(Clone, Debug)]
pub enum ReleaseSource {
    /// `--coredns`, or the same key of `coreplan.toml`.
    Given,
    /// An image's tag or a version field.
    Stated(Place),
    /// Something that ships CoreDNS, such as "chart 1.46.2".
    Shipped(String),
    /// The platform's own release.
    Platform(Platform),
    /// Nothing tells, so the newest is taken.
    Guess,
}

/// The bytes of the version in `1.11.4`, `v1.11.4-eksbuild.2` or an image reference.
pub fn version_in(text: &str) -> Option<(Version, std::ops::Range<usize>)> {
    let name = text.split('@').next()?;
    let tag = name.rfind(':').map_or(0, |colon| colon + 1);
    let start = name.len()
        - name[tag..]
            .trim_start()
            .trim_start_matches(['v', 'V'])
            .len();
    let digits = name[start..]
        .split(|c: char| !c.is_ascii_digit() && c != '.')
        .next()?;
    let digits = digits
        .match_indices('.')
        .nth(2)
        .map_or(digits, |(fourth, _)| &digits[..fourth]);
    Some((Version::parse(digits)?, start..start + digits.len()))
}

/// The release that `text` names. One newer than all that are known is taken for the newest, and a phrase says so.
pub fn parse(text: &str) -> Result<(Release, Option<String>), Error> {
    let newest = Release::newest();
    let Some((version, _)) = version_in(text) else {
        let help =
            format!("give three numbers, such as {newest}, or an image reference with such a tag");
        return Err(Error::new(format!("`{text}` names no CoreDNS release")).with_help(help));
    };
    match Release::of(version) {
        Some(release) => Ok((release, None)),
        None if version > newest.version() => Ok((
            newest,
            Some(format!(
                "{version} is newer than any that coreplan knows, so it is treated as {newest}"
            )),
        )),
        None => {
            let near = [
                Release::all().rfind(|release| release.version() < version),
                Release::all().find(|release| release.version() > version),
            ];
            let near: Vec<String> = near.iter().flatten().map(Release::to_string).collect();
            let help = format!("the nearest that coreplan knows: {}", near.join(" and "));
            Err(Error::new(format!("{version} is not a known CoreDNS release")).with_help(help))
        }
    }
}

impl Choice {
    /// The flag wins, then what the input states, then what a chart or the platform ships.
    pub(crate) fn new(
        flag: Option<&str>,
        stated: Option<Located>,
        implied: Option<(Release, ReleaseSource)>,
    ) -> Result<Self, Error> {
        let named = match (flag, &stated) {
            (Some(flag), _) => Some((parse(flag)?.0, flag, ReleaseSource::Given)),
            (None, Some(text)) => parse(text.content()).ok().map(|(release, _)| {
                (
                    release,
                    text.content(),
                    ReleaseSource::Stated(text.first_line()),
                )
            }),
            (None, None) => None,
        };
        let version = named.as_ref().and_then(|(_, text, _)| version_in(text));
        let newer = version
            .map(|(version, _)| version)
            .filter(|version| *version > Release::newest().version());
        let (release, source) = named
            .map(|(release, _, source)| (release, source))
            .or(implied)
            .unwrap_or((Release::newest(), ReleaseSource::Guess));
        Ok(Self {
            release,
            source,
            newer,
            stated,
        })
    }

    /// Whether the configuration may really run on another release.
    pub fn is_guess(&self) -> bool {
        matches!(self.source, ReleaseSource::Guess) || self.newer.is_some()
    }

    /// Why it is this release, as a phrase for reports.
    pub fn reason(&self) -> String {
        let source = match &self.source {
            ReleaseSource::Given => "as given".into(),
            ReleaseSource::Stated(place) => format!("from {}:{}", place.file(), place.start().0),
            ReleaseSource::Shipped(shipper) => format!("that of {shipper}"),
            ReleaseSource::Platform(platform) => format!("that of {platform}"),
            ReleaseSource::Guess => "a guess; set --coredns".into(),
        };
        match self.newer {
            Some(version) => {
                format!("{source}; a guess, since {version} is newer than any that coreplan knows")
            }
            None => source,
        }
    }
}
