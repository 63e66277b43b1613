//! Finds the smallest folder that an editor must read again at each keystroke.

use coreplan_sources::FileEntry;
use coreplan_syntax::path;

use super::passage::draws_on;
use crate::project::Project;

impl Project {
    /// The smallest folder whose search finds every configuration here that reads `file`; `None` if none does.
    pub fn folder_for(&self, file: &str) -> Option<String> {
        let file = path::clean(file);
        let mut inputs: Vec<&String> = Vec::new();
        for (index, configuration) in self.found.configurations.iter().enumerate() {
            let is_imported = || {
                let loaded = self.loaded(index);
                loaded
                    .servers
                    .sources
                    .iter()
                    .any(|(source, _)| draws_on(loaded.located(source), &file))
            };
            if configuration.origin.files.contains(&file) || is_imported() {
                inputs.extend(&configuration.origin.paths);
            }
        }
        inputs.extend(
            self.found
                .unread
                .iter()
                .filter(|unread| unread.files.contains(&file))
                .flat_map(|unread| &unread.files),
        );
        let first = inputs.first()?;
        let is_folder = matches!(self.files.read(first), Ok(Some(FileEntry::Folder)));
        let nearest = if is_folder {
            first
        } else {
            path::parent(first)
        };
        let mut upward = std::iter::successors(Some(nearest), |folder| {
            Some(path::parent(folder)).filter(|above| above != folder)
        });
        upward
            .find(|folder| {
                inputs
                    .iter()
                    .all(|input| path::below(folder, input).is_some())
            })
            .map(String::from)
    }
}
