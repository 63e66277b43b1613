//! A Corefile that is a file of its own.

use coreplan_syntax::path;

use super::{Draft, FOLDER, Scope};
use crate::configuration::Carrier;
use crate::container::{Content, Mount};
use crate::text::Located;

/// How far above its own folder a Corefile may import from.
const MAX_LEVELS_UP: usize = 8;

pub(crate) fn draft(scope: &Scope, text: &Located) -> Draft {
    let mut draft = scope.draft(Carrier::Plain, text.first_line());
    let mounted = scope
        .surroundings
        .mounts
        .iter()
        .find_map(|mount| match &mount.content {
            Content::Local(local) => {
                Some(path::join(&mount.path, path::below(local, text.name())?))
            }
            _ => None,
        });
    draft.corefile = mounted.unwrap_or_else(|| {
        let folder = mount_beside(&mut draft.container.mounts, text);
        path::join(
            &folder,
            if text.name() == crate::files::STDIN {
                "Corefile"
            } else {
                path::file_name(text.name())
            },
        )
    });
    draft.container.working_directory = path::parent(&draft.corefile).into();
    draft
        .container
        .mounts
        .push(Mount::exact(&draft.corefile, Content::File(text.clone())));
    draft
}

/// Puts the file's folder at `/etc/coredns` and, if the file says `../`, again below it with as many of its parents.
fn mount_beside(mounts: &mut Vec<Mount>, text: &Located) -> String {
    let local = path::parent(text.name());
    let levels = (1..=MAX_LEVELS_UP)
        .take_while(|count| text.content().contains(&"../".repeat(*count)))
        .count();
    let mut folder = FOLDER.to_string();
    for up in (0..=levels).rev() {
        let ancestor = path::join(local, &"../".repeat(up));
        if up < levels {
            let name = path::file_name(&ancestor);
            folder = path::join(
                &folder,
                if matches!(name, "" | "." | "..") {
                    "_"
                } else {
                    name
                },
            );
        }
        mounts.push(Mount::partial(&folder, Content::Local(ancestor)));
    }
    mounts.extend((levels > 0).then(|| Mount::partial(FOLDER, Content::Local(local.into()))));
    folder
}
