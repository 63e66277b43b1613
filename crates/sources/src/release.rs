//! Which CoreDNS release a configuration runs, and why.

use coreplan_coredns::Release;
use coreplan_coredns::release::Version;

use crate::error::Error;
use crate::text::Located;

#[derive(Clone, Debug)]
pub struct Choice {
    pub release: Release,
    /// A phrase such as "from --coredns".
    pub why: String,
    /// The version or image reference in the user's files, if they state one. A flag does not remove it.
    pub stated: Option<Located>,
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
    /// The flag wins, then what the input states, then the platform's release, then the newest.
    pub(crate) fn new(
        flag: Option<&str>,
        stated: Option<Located>,
        platform: Option<(Release, String)>,
    ) -> Result<Self, Error> {
        let explain = |(release, caveat): (Release, Option<String>), source: String| {
            (
                release,
                caveat
                    .into_iter()
                    .fold(source, |source, caveat| format!("{source}; {caveat}")),
            )
        };
        let from_input = stated.as_ref().and_then(|stated| {
            let place = stated.first_line();
            Some(explain(
                parse(stated.content()).ok()?,
                format!("from {}:{}", place.file(), place.start().0),
            ))
        });
        let (release, why) = match flag {
            Some(flag) => explain(parse(flag)?, "as given".into()),
            None => from_input
                .or(platform)
                .unwrap_or((Release::newest(), "the newest; set --coredns".into())),
        };
        Ok(Self {
            release,
            why,
            stated,
        })
    }
}
