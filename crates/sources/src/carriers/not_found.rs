//! What CoreDNS does when its Corefile is not where it looks.

use coreplan_coredns::Release;
use coreplan_syntax::{Code, Diagnostic};

use super::Draft;
use crate::configuration::missing_corefile;
use crate::container::{Content, Mount};
use crate::text::{Located, Place};

/// How CoreDNS came to look where it does.
pub(super) enum Sought {
    /// `-conf` names the path, at this place.
    Named(Place),
    /// This release looks in its working folder. The place is that of the mount or the image.
    ByDefault(Place, Release),
}

/// Gives `draft` the error, and what CoreDNS has instead. `likely` is the path of a mounted file that looks like a Corefile.
pub(super) fn report(draft: &mut Draft, sought: Sought, likely: Option<&str>) {
    let path = &draft.corefile;
    let help = match likely {
        Some(likely) => format!("the Corefile is mounted at {likely}: pass `-conf {likely}`"),
        None => "mount the Corefile, and name it with `-conf`".into(),
    };
    let (message, text, place) = match sought {
        Sought::Named(place) => (
            format!("no file is mounted at {path}, so CoreDNS exits"),
            missing_corefile(&place),
            place,
        ),
        Sought::ByDefault(place, release) => (
            format!(
                "without `-conf`, CoreDNS {release} looks for {path} in this image, finds nothing, and runs only `whoami`"
            ),
            Located::preset("built-in Corefile", ". {\n    whoami\n    log\n}\n"),
            place,
        ),
    };
    draft
        .container
        .mounts
        .push(Mount::exact(path, Content::File(text)));
    draft
        .diagnostics
        .push(Diagnostic::fatal(Code::FileNotMounted, place, message).help(help));
}
