//! What an editor needs, with offsets into JavaScript's strings beside the lines and columns.

use coreplan::{FileEntry, Files, Location};
use serde::{Deserialize, Serialize};
use wasm_bindgen::prelude::*;

use crate::js::{Returned, given, returned};
use crate::offsets::Offsets;
use crate::project::Project;

/// A result with the indices of its place in the file's string.
#[derive(Serialize)]
struct Ranged<T> {
    from: usize,
    to: usize,
    #[serde(flatten)]
    item: T,
}

#[derive(Deserialize)]
struct GivenLocation {
    file: String,
    line: usize,
    column: usize,
    end_line: usize,
    end_column: usize,
}

impl Offsets {
    /// Adds the offsets of `location` to `item`.
    fn ranged<T>(&self, location: &Location, item: T) -> Ranged<T> {
        Ranged {
            from: self.offset(location.line, location.column),
            to: self.offset(location.end_line, location.end_column),
            item,
        }
    }
}

#[wasm_bindgen]
impl Project {
    fn offsets(&self, file: &str) -> Option<Offsets> {
        let Ok(Some(FileEntry::File(text))) = self.files.read(file) else {
            return None;
        };
        Some(Offsets::new(&text))
    }

    /// The Corefile words and comments in `file`, in order. The carrier's own text has none.
    #[wasm_bindgen(unchecked_return_type = "T.Highlight[]")]
    pub fn highlight(
        &self,
        #[wasm_bindgen(unchecked_param_type = "string")] file: JsValue,
    ) -> Returned {
        let file: &str = &given::<String>("file", &file)?;
        let mut words = Vec::new();
        if let Some(offsets) = self.offsets(file) {
            for word in self.inner.highlight(file) {
                words.push(Ranged {
                    from: offsets.offset(word.line, word.column),
                    to: offsets.offset(word.end_line, word.end_column),
                    item: word,
                });
            }
        }
        returned(Ok(words))
    }

    /// Describes the plugin or option whose line has a word at `offset`, an index into the file's string.
    #[wasm_bindgen(unchecked_return_type = "T.Hover | null")]
    pub fn hover(
        &self,
        #[wasm_bindgen(unchecked_param_type = "string")] file: JsValue,
        offset: usize,
    ) -> Returned {
        let file: &str = &given::<String>("file", &file)?;
        returned(Ok(self.offsets(file).and_then(|offsets| {
            let hover = self.inner.hover(file, offsets.position(offset))?;
            Some(offsets.ranged(&hover.location.clone(), hover))
        })))
    }

    /// The plugins, options or fixed words that fit at `offset`, an index into the file's string.
    #[wasm_bindgen(unchecked_return_type = "T.Completions | null")]
    pub fn complete(
        &self,
        #[wasm_bindgen(unchecked_param_type = "string")] file: JsValue,
        offset: usize,
    ) -> Returned {
        let file: &str = &given::<String>("file", &file)?;
        returned(Ok(self.offsets(file).and_then(|offsets| {
            let completions = self.inner.complete(file, offsets.position(offset))?;
            Some(offsets.ranged(&completions.location.clone(), completions))
        })))
    }

    /// Each location as indices into its file's string, or null if it is in text that a platform supplies.
    #[wasm_bindgen(unchecked_return_type = "(T.Range | null)[]")]
    pub fn ranges(
        &self,
        #[wasm_bindgen(unchecked_param_type = "readonly T.Location[]")] locations: JsValue,
    ) -> Returned {
        let locations: Vec<GivenLocation> = given("locations", &locations)?;
        let mut by_file = std::collections::BTreeMap::new();
        let ranges = locations.iter().map(|location| {
            let offsets = by_file
                .entry(&location.file)
                .or_insert_with(|| self.offsets(&location.file))
                .as_ref()?;
            Some(Ranged {
                from: offsets.offset(location.line, location.column),
                to: offsets.offset(location.end_line, location.end_column),
                item: (),
            })
        });
        returned(Ok(ranges.collect::<Vec<_>>()))
    }
}
