//! The class `Project`, with a method for each job.

use std::cell::OnceCell;
use std::sync::Arc;

use coreplan::check::{Report, Safety};
use coreplan::diff::DiffOptions;
use coreplan::query::Outage;
use coreplan::traffic::LogReader;
use coreplan::{Error, MemoryFiles};
use serde_json::Value;
use wasm_bindgen::prelude::*;

use crate::js::{self, Returned, given, optional, returned, thrown};
use crate::{Texts, in_memory};

/// The configurations in a set of files. `free()` gives its memory back sooner than the garbage collector would.
#[wasm_bindgen]
pub struct Project {
    pub(crate) inner: coreplan::Project,
    pub(crate) files: Arc<MemoryFiles>,
    /// The report is kept because a fix's edits do not cross into JavaScript, and `apply` needs them.
    report: OnceCell<Result<Report, Error>>,
}

#[wasm_bindgen]
impl Project {
    /// Reads `paths`, which are files or folders among `files`; by default, the folder `.`. With an empty list,
    /// it is the stock configuration of the platform in `settings`.
    #[wasm_bindgen(constructor)]
    pub fn new(
        #[wasm_bindgen(unchecked_param_type = "T.Files")] files: JsValue,
        #[wasm_bindgen(unchecked_optional_param_type = "readonly string[]")] paths: JsValue,
        #[wasm_bindgen(unchecked_optional_param_type = "T.Settings")] settings: JsValue,
    ) -> Result<Project, JsValue> {
        let files = in_memory(&given("files", &files)?);
        let inner = coreplan::Project::open(
            files.clone(),
            &js::paths(&paths)?,
            &optional("settings", &settings)?,
        );
        Ok(Self {
            inner: inner.map_err(thrown)?,
            files,
            report: OnceCell::new(),
        })
    }

    fn report(&self) -> Result<&Report, Error> {
        self.report
            .get_or_init(|| self.inner.check())
            .as_ref()
            .map_err(Clone::clone)
    }

    /// Whether the files hold no configuration.
    #[wasm_bindgen(js_name = isEmpty)]
    pub fn is_empty(&self) -> bool {
        self.inner.is_empty()
    }

    /// Will it start, and will it do what was meant?
    #[wasm_bindgen(unchecked_return_type = "T.Report")]
    pub fn check(&self) -> Returned {
        returned(self.report())
    }

    /// Like `check`, but without `starts_on`, which takes most of the time if nothing states the release.
    #[wasm_bindgen(js_name = checkAsTyped, unchecked_return_type = "T.Report")]
    pub fn check_as_typed(&self) -> Returned {
        returned(self.inner.check_as_typed())
    }

    /// The changes that the fix of one of this project's findings makes.
    #[wasm_bindgen(unchecked_return_type = "T.FileChange[]")]
    pub fn apply(
        &self,
        #[wasm_bindgen(unchecked_param_type = "T.Finding")] finding: JsValue,
    ) -> Returned {
        let wanted: Value = given("finding", &finding)?;
        let mut findings = self.report().map_err(thrown)?.findings.iter();
        let found =
            findings.find(|finding| serde_json::to_value(finding).is_ok_and(|json| json == wanted));
        let missing = || {
            Error::new("this project has no such fix")
                .with_help("pass a finding of check() that has one")
        };
        returned(
            found
                .and_then(|finding| finding.fix.as_ref())
                .ok_or_else(missing)
                .and_then(|fix| self.inner.apply(fix)),
        )
    }

    /// Applies every fix that is no less safe than `safety`, by default "safe", until there is none.
    #[wasm_bindgen(unchecked_return_type = "T.Fixed")]
    pub fn fix(
        &self,
        #[wasm_bindgen(unchecked_optional_param_type = "T.Safety")] safety: JsValue,
    ) -> Returned {
        returned(
            self.inner
                .fix(given::<Option<_>>("safety", &safety)?.unwrap_or(Safety::Safe)),
        )
    }

    /// The files that the configurations read, and what they lack.
    #[wasm_bindgen(unchecked_return_type = "T.Needs")]
    pub fn needs(&self) -> Returned {
        returned(self.inner.needs())
    }

    /// The same configurations while these upstreams fail, each given as `ADDRESS[=STATE]`. It uses this project up.
    pub fn during(
        self,
        #[wasm_bindgen(unchecked_param_type = "readonly string[]")] outages: JsValue,
    ) -> Result<Project, JsValue> {
        let outages: Vec<String> = given("outages", &outages)?;
        let outages: Result<Vec<Outage>, Error> =
            outages.iter().map(|outage| outage.parse()).collect();
        Ok(Self {
            inner: self.inner.during(&outages.map_err(thrown)?),
            files: self.files,
            report: OnceCell::new(),
        })
    }

    /// The reply and its trace. It is refused if CoreDNS would not start.
    #[wasm_bindgen(unchecked_return_type = "T.Answer")]
    pub fn query(
        &self,
        #[wasm_bindgen(unchecked_param_type = "T.Question")] question: JsValue,
    ) -> Returned {
        returned(self.inner.query(&given("question", &question)?))
    }

    /// Each server block's plugins, in execution order.
    #[wasm_bindgen(unchecked_return_type = "T.Chain[]")]
    pub fn chains(&self) -> Returned {
        returned(self.inner.chains())
    }

    /// Each configuration's Corefile, with imports and variables expanded.
    #[wasm_bindgen(unchecked_return_type = "T.Rendered[]")]
    pub fn render(
        &self,
        #[wasm_bindgen(unchecked_optional_param_type = "T.Order")] order: JsValue,
    ) -> Returned {
        returned(self.inner.render(optional("order", &order)?))
    }

    /// Lays overlays over the project's one configuration. It is refused if the result would not start.
    #[wasm_bindgen(unchecked_return_type = "T.Merged")]
    pub fn merge(
        &self,
        #[wasm_bindgen(unchecked_param_type = "T.MergeOptions")] options: JsValue,
    ) -> Returned {
        returned(self.inner.merge(&given("options", &options)?))
    }

    /// Rewrites every configuration for another release, older or newer.
    #[wasm_bindgen(unchecked_return_type = "T.Migrated")]
    pub fn migrate(
        &self,
        #[wasm_bindgen(unchecked_param_type = "T.MigrateOptions")] options: JsValue,
    ) -> Returned {
        returned(self.inner.migrate(&given("options", &options)?))
    }

    /// Tidies the indentation and spacing of every Corefile and imported file.
    #[wasm_bindgen(unchecked_return_type = "T.Formatted")]
    pub fn format(
        &self,
        #[wasm_bindgen(unchecked_optional_param_type = "T.FormatOptions")] options: JsValue,
    ) -> Returned {
        returned(self.inner.format(&optional("options", &options)?))
    }

    /// The configurations found and the files skipped, with why.
    #[wasm_bindgen(unchecked_return_type = "T.Listing")]
    pub fn list(&self) -> Returned {
        returned(Ok(self.inner.list()))
    }

    /// The text of a `coreplan.toml` for these configurations.
    pub fn init(&self) -> Result<String, JsValue> {
        self.inner.init().map_err(thrown)
    }

    /// The changes that would put the stock Corefile of `platform` back, and leave all else in the files.
    #[wasm_bindgen(js_name = stockChanges, unchecked_return_type = "T.FileChange[]")]
    pub fn stock_changes(
        &self,
        #[wasm_bindgen(unchecked_param_type = "string")] platform: JsValue,
    ) -> Returned {
        let platform: String = given("platform", &platform)?;
        returned(self.inner.stock_changes(&platform))
    }

    /// The queries whose answers change from this project to `after`. With query `logs`, each change has its counts.
    #[wasm_bindgen(unchecked_return_type = "T.Diff")]
    pub fn diff(
        &self,
        after: &Project,
        #[wasm_bindgen(unchecked_optional_param_type = "T.DiffOptions")] options: JsValue,
        #[wasm_bindgen(unchecked_optional_param_type = "T.Files")] logs: JsValue,
    ) -> Returned {
        let options = diff_options(&options, &logs, &[&self.inner, &after.inner])?;
        returned(self.inner.diff(&after.inner, &options))
    }

    /// The queries whose answers change if the same files run on `target`: a release, or `PLATFORM@VERSION`.
    #[wasm_bindgen(js_name = diffTo, unchecked_return_type = "T.Diff")]
    pub fn diff_to(
        &self,
        #[wasm_bindgen(unchecked_param_type = "string")] target: JsValue,
        #[wasm_bindgen(unchecked_optional_param_type = "T.DiffOptions")] options: JsValue,
        #[wasm_bindgen(unchecked_optional_param_type = "T.Files")] logs: JsValue,
    ) -> Returned {
        let target: String = given("target", &target)?;
        let options = diff_options(&options, &logs, &[&self.inner])?;
        returned(self.inner.diff_to(&target, &options))
    }
}

/// The options of a diff, with the queries in `logs`. The `projects` may have formats of their own for `log`.
fn diff_options(
    options: &JsValue,
    logs: &JsValue,
    projects: &[&coreplan::Project],
) -> Result<DiffOptions, JsValue> {
    let mut options: DiffOptions = optional("options", options)?;
    let logs: Texts = optional("logs", logs)?;
    if !logs.is_empty() {
        let mut reader = LogReader::new(projects);
        for (name, text) in &logs {
            reader.read(name, text.as_bytes()).map_err(thrown)?;
        }
        options.traffic = Some(Arc::new(reader.finish()));
    }
    Ok(options)
}
