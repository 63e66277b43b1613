//! The order in which a binary runs its plugins.

use crate::release::Release;
use crate::world::Image;

/// The release's own order, with the described out-of-tree plugins in their places.
pub(super) struct Order<'a> {
    /// The in-tree plugins that the binary has.
    linked: Vec<&'static str>,
    all: Vec<&'a str>,
}

impl<'a> Order<'a> {
    pub fn new(release: Release, image: &'a Image) -> Self {
        let is_kept = |name: &&str| {
            image
                .linked
                .as_ref()
                .is_none_or(|kept| kept.iter().any(|plugin| plugin == name))
        };
        let linked: Vec<&str> = release.plugins().filter(is_kept).collect();
        let mut all = linked.clone();
        for plugin in &image.described {
            let Some(before) = &plugin.before else {
                continue;
            };
            if all.contains(&plugin.name.as_str()) {
                continue;
            }
            // If the binary lacks the plugin that is named, the next one that it has marks the place.
            let known = if release.has_plugin(before) {
                release
            } else {
                Release::newest()
            };
            let mut later = known.plugins().skip_while(|name| name != before);
            let position = later.find_map(|name| all.iter().position(|other| *other == name));
            all.insert(position.unwrap_or(all.len()), &plugin.name);
        }
        Self { linked, all }
    }

    pub fn is_linked(&self, name: &str) -> bool {
        self.linked.contains(&name)
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        self.all.iter().position(|other| *other == name)
    }
}
