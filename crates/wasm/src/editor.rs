//! What an editor needs, with offsets into JavaScript's strings beside the lines and columns.

use coreplan::{FileEntry, Files, Location};
use serde::{Deserialize, Serialize};
use wasm_bindgen::prelude::*;

use crate::js::{Returned, given, returned};
use crate::offsets::Offsets;
use crate::project::Project;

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
    fn ranged<T>(&self, [line, column, end_line, end_column]: [usize; 4], item: T) -> Ranged<T> {
        Ranged {
            from: self.offset(line, column),
            to: self.offset(end_line, end_column),
            item,
        }
    }
}

fn corners(at: &Location) -> [usize; 4] {
    [at.line, at.column, at.end_line, at.end_column]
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
        let offsets = self.offsets(file);
        let words = self.inner.highlight(file).into_iter();
        let ranged = words.filter_map(|word| {
            Some(offsets.as_ref()?.ranged(
                [word.line, word.column, word.end_line, word.end_column],
                word,
            ))
        });
        returned(Ok(ranged.collect::<Vec<_>>()))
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
            Some(offsets.ranged(corners(&hover.location), hover))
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
            Some(offsets.ranged(corners(&completions.location), completions))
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
            Some(offsets.ranged(
                [
                    location.line,
                    location.column,
                    location.end_line,
                    location.end_column,
                ],
                (),
            ))
        });
        returned(Ok(ranges.collect::<Vec<_>>()))
    }
}
