//! Zones and files that a plugin's arguments name.

use std::sync::Arc;

use coreplan_syntax::{Code, Entry, Lookup, Need, Obstacle, SourceId, Span, Text, Token, path};

use super::{FileUse, Opt, Result, Setup};
use crate::zones::{self, Zone, Zones};

#[derive(Clone, Debug)]
pub enum File {
    /// Spans into the text use this source.
    Text(SourceId, Text),
    Directory,
}

impl Setup<'_> {
    /// The zones that `words` name. Invalid ones are dropped, as CoreDNS drops them.
    pub fn zones(&mut self, words: &[&Token]) -> Zones {
        self.stanza()
            .zone_words
            .extend(words.iter().copied().cloned());
        let zones = words.iter().flat_map(|word| {
            zones::normalize(&word.text, self.release)
                .into_iter()
                .map(|name| Zone {
                    name,
                    span: word.span,
                })
        });
        Zones(zones.collect())
    }

    /// The zones that `words` name or, if there are no words, those of the server block.
    pub fn zones_or_block(&mut self, words: &[&Token]) -> Zones {
        if !words.is_empty() {
            return self.zones(words);
        }
        Zones(
            self.block
                .keys
                .iter()
                .map(|key| Zone {
                    name: key.zone.to_lowercase(),
                    span: key.span,
                })
                .collect(),
        )
    }

    /// The zones of a `fallthrough` option: all, unless it lists some.
    pub fn fallthrough(&mut self, option: &Opt) -> Zones {
        if option.args.is_empty() {
            return Zones(vec![Zone {
                name: ".".into(),
                span: option.token.span,
            }]);
        }
        self.zones(&option.args)
    }

    /// `path` made absolute from the working directory.
    pub fn absolute(&self, path: &str) -> String {
        path::join(self.world.host.working_directory(), path)
    }

    /// `path` made absolute from the block's `root`, if it has one.
    pub fn rooted(&self, path: &str) -> String {
        self.absolute(&path::join(
            self.block.root.as_deref().unwrap_or_default(),
            path,
        ))
    }

    /// What keeps the kernel from following `path` as it is written, from the working directory.
    pub fn obstacle(&self, path: &str) -> Option<Obstacle> {
        let start = if path.starts_with('/') {
            ""
        } else {
            self.world.host.working_directory()
        };
        coreplan_syntax::obstacle(&format!("{start}/{path}"), &*self.world.host)
    }

    /// The text of a file that CoreDNS cannot start without, at the absolute `path`. `None` if it is not known.
    pub fn required_text(&mut self, path: &str, word: &Token) -> Result<Option<Arc<str>>> {
        if word.unknown.is_some() {
            return Ok(None);
        }
        let need = match self.read(path, word.span) {
            Lookup::Known(File::Text(_, text)) if text.holes.is_empty() => {
                return Ok(Some(text.content));
            }
            Lookup::Known(File::Text(..)) => {
                Need::new(format!("the value of a placeholder in {path}"), "--var K=V")
            }
            Lookup::Known(File::Directory) => {
                return Err(self.error(word, format!("{path} is a folder, not a file")));
            }
            Lookup::Absent => {
                return Err(self
                    .error(word, format!("there is no file {path}"))
                    .code(Code::FileNotMounted));
            }
            Lookup::Unknown(need) => need,
        };
        self.unchecked(word.span, &need);
        Ok(None)
    }

    /// Reads the file at the absolute `path`, which the word at `span` names.
    pub fn read(&mut self, path: &str, span: Span) -> Lookup<File> {
        let found = self.world.host.read(path).map(|entry| match entry {
            Entry::File(text) => File::Text(self.load.sources.add(path.into(), text.clone()), text),
            Entry::Directory => File::Directory,
        });
        let exists =
            (!matches!(found, Lookup::Unknown(_))).then_some(matches!(found, Lookup::Known(_)));
        self.stanza().files.push(FileUse {
            path: path.into(),
            span,
            exists,
        });
        found
    }
}
