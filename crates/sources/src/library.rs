//! The files of one discovery. Each is searched for, read and parsed once, however many configurations use it.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use coreplan_syntax::{Code, Diagnostic};

use crate::cluster_files::ClusterReader;
use crate::document::{Node, yaml};
use crate::error::Error;
use crate::files::{self, FileEntry, Files};
use crate::settings::Settings;
use crate::sniff::{self, Interest};
use crate::text::{Located, Place};
use crate::{described, hcl, terraform};

pub(crate) type Objects = Arc<[Node]>;

#[derive(Default)]
struct Slot {
    /// `None` for a folder.
    text: OnceLock<Result<Option<Located>, Error>>,
    is_utf16: AtomicBool,
    interest: OnceLock<Result<Interest, Error>>,
    /// As a template, and as rendered text.
    objects: [OnceLock<Result<Objects, Error>>; 2],
    search: OnceLock<Arc<[String]>>,
}

pub(crate) struct Library {
    pub files: Arc<dyn Files>,
    /// It is shared with the discoveries in other versions of the files.
    pub clusters: Arc<ClusterReader>,
    slots: Mutex<HashMap<String, Arc<Slot>>>,
}

impl Library {
    pub fn new(files: Arc<dyn Files>) -> Self {
        Self {
            files,
            clusters: Arc::default(),
            slots: Mutex::default(),
        }
    }

    fn slot(&self, path: &str) -> Arc<Slot> {
        self.slots
            .lock()
            .expect("nothing panics while it holds the lock")
            .entry(path.into())
            .or_default()
            .clone()
    }

    fn read(&self, path: &str) -> Result<Option<Located>, Error> {
        Ok(
            match self.files.read(path)?.ok_or_else(|| files::missing(path))? {
                FileEntry::File(text) => Some(Located::file(path, text)),
                FileEntry::Utf16(text) => {
                    self.slot(path).is_utf16.store(true, Ordering::Release);
                    Some(Located::file(path, text))
                }
                FileEntry::Abridged(file) => Some(Located::abridged(path, file)),
                FileEntry::Folder => None,
            },
        )
    }

    /// An error if nothing is there.
    pub fn is_folder(&self, path: &str) -> Result<bool, Error> {
        Ok(self
            .slot(path)
            .text
            .get_or_init(|| self.read(path))
            .clone()?
            .is_none())
    }

    pub fn text(&self, file: &str) -> Result<Located, Error> {
        let text = self
            .slot(file)
            .text
            .get_or_init(|| self.read(file))
            .clone()?;
        text.ok_or_else(|| Error::new(format!("{file} is a folder")))
    }

    /// The text, for a reader that takes no UTF-16. Only kubectl does.
    pub fn utf8_text(&self, file: &str) -> Result<Located, Error> {
        let text = self.text(file)?;
        if self.slot(file).is_utf16.load(Ordering::Acquire) {
            return Err(files::not_utf8(&text));
        }
        Ok(text)
    }

    /// The text of a file that is of no interest is not kept.
    pub fn interest(&self, file: &str) -> Result<Interest, Error> {
        let slot = self.slot(file);
        let judge = || {
            let text = slot
                .text
                .get()
                .cloned()
                .unwrap_or_else(|| self.read(file))?;
            let interest = text
                .as_ref()
                .map_or(Interest::None, |text| sniff::interest(file, text.content()));
            if interest > Interest::None {
                slot.text.get_or_init(|| Ok(text));
            }
            Ok(interest)
        };
        slot.interest.get_or_init(judge).clone()
    }

    /// A file's documents, with lists flattened.
    pub fn objects(&self, file: &str, settings: &Settings) -> Result<Objects, Error> {
        let parse = || {
            let text = self.text(file)?;
            let documents = match hcl::has_its_name(file) {
                true => terraform::read(&*self.files, &text, settings)?,
                false if described::is_description(text.content()) => described::config_maps(&text),
                false => yaml::parse_template(&text, settings)?,
            };
            for document in &documents {
                document.require_complete()?;
            }
            let objects = |document: &Node| {
                terraform::planned(document).unwrap_or_else(|| document.objects())
            };
            let objects: Objects = documents.iter().flat_map(objects).collect();
            if objects.iter().any(|object| object.kind().is_empty()) {
                self.utf8_text(file)?;
            }
            Ok(objects)
        };
        self.slot(file).objects[usize::from(settings.rendered)]
            .get_or_init(parse)
            .clone()
    }

    /// The files whose objects were asked for in vain, with why.
    pub fn unparsed(&self) -> BTreeMap<String, Diagnostic<Place>> {
        let slots = self
            .slots
            .lock()
            .expect("nothing panics while it holds the lock");
        let fault = |(file, slot): (&String, &Arc<Slot>)| {
            let error = slot
                .objects
                .iter()
                .find_map(|objects| objects.get()?.as_ref().err())?;
            let text = slot.text.get()?.as_ref().ok()?.as_ref()?;
            Some((file.clone(), invalid(error, text)))
        };
        slots.iter().filter_map(fault).collect()
    }

    /// Every file that a search has found so far.
    pub fn searched(&self) -> BTreeSet<String> {
        let slots = self
            .slots
            .lock()
            .expect("nothing panics while it holds the lock");
        let searches = slots.values().filter_map(|slot| slot.search.get());
        searches.flat_map(|files| files.iter().cloned()).collect()
    }

    pub fn search(&self, folder: &str) -> Arc<[String]> {
        let search = || {
            let mut found = self.files.search(folder);
            found.sort();
            found.into()
        };
        self.slot(folder).search.get_or_init(search).clone()
    }
}

/// An error about a file, as something for `check` to report.
pub(crate) fn invalid(error: &Error, text: &Located) -> Diagnostic<Place> {
    let place = error.place().cloned().unwrap_or_else(|| text.first_line());
    let mut diagnostic = Diagnostic::fatal(Code::InvalidFile, place, error.cause());
    diagnostic.help = error.help().map(String::from);
    diagnostic
}
