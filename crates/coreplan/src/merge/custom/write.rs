//! Writes keys into the base's own `coredns-custom`.

use coreplan_analysis::Loaded;
use coreplan_sources::Error;
use coreplan_sources::text::Lowered;
use coreplan_syntax::edit::{indentation, line_ending, line_start};
use coreplan_syntax::{Edit, path};

use super::Keys;
use crate::change::line_edits;
use crate::merge::emit;

impl Keys {
    /// The edits that give the base's own `coredns-custom` these keys.
    pub fn edits(&self, base: &Loaded) -> Result<Lowered, Error> {
        let data = base
            .configuration
            .custom
            .as_ref()
            .and_then(|map| map.get("data"));
        let Some((data, (first, _))) = data.and_then(|data| Some((data, data.entries().first()?)))
        else {
            let error = Error::at(
                &base.configuration.home,
                "this ConfigMap has no keys to add to",
            );
            return Err(error.with_help("pass --emit coredns-custom").refusal());
        };
        let content = first.source.content();
        let indent = indentation(content, first.range.start);
        let ending = line_ending(content);
        let is_flow = content[data.range.start..].starts_with('{');
        let folder = base
            .configuration
            .platform
            .and_then(|platform| platform.spec.custom_folder)
            .unwrap_or_default();
        let before = base
            .configuration
            .custom
            .as_ref()
            .map(emit::data)
            .unwrap_or_default();
        let mut edits = Lowered::new();
        // A blank block scalar has no indentation for new lines to take, so its key is written anew.
        let is_refilled = |key: &str| {
            let old = before.get(key);
            let new = self.all.get(key);
            !is_flow && old != new && old.is_some_and(|old| old.trim().is_empty())
        };
        for (key, text) in self
            .all
            .iter()
            .filter(|(key, text)| before.get(*key) != Some(text))
        {
            if !is_refilled(key)
                && let Some(old) = base
                    .configuration
                    .container
                    .located(&path::join(folder, key))
            {
                edits.extend(
                    line_edits(old.content(), text)
                        .into_iter()
                        .map(|edit| (old.clone(), edit)),
                );
                continue;
            }
            let insertion = if is_flow {
                Edit::insert(
                    first.range.start,
                    format!("{}: {}, ", serde_json::json!(key), serde_json::json!(text)),
                )
            } else {
                let entry = emit::entry(key, text, indent, ending);
                Edit::insert(
                    line_start(content, first.range.start),
                    format!("{indent}{entry}{ending}"),
                )
            };
            edits.push((first.source.clone(), insertion));
        }
        for (key, value) in data.entries() {
            let Some(name) = key
                .as_str()
                .filter(|name| !self.all.contains_key(*name) || is_refilled(name))
            else {
                continue;
            };
            // The last keys are only emptied, since a later merge needs one to add to.
            if is_flow || self.all.is_empty() {
                let old = base
                    .configuration
                    .container
                    .located(&path::join(folder, name));
                edits.extend(old.map(|old| (old.clone(), Edit::delete(0..old.content().len()))));
                continue;
            }
            let last = content[..value.range.end].trim_end().len();
            let end = content[last..]
                .find('\n')
                .map_or(content.len(), |newline| last + newline + 1);
            let blank = content[end..]
                .split_inclusive('\n')
                .take_while(|line| is_refilled(name) && line.trim().is_empty());
            let end = end + blank.map(str::len).sum::<usize>();
            edits.push((
                first.source.clone(),
                Edit::delete(line_start(content, key.range.start)..end),
            ));
        }
        Ok(edits)
    }
}
