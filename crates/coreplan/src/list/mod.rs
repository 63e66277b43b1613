//! The configurations that were found, and the files that were skipped.

mod text;

use coreplan_analysis::Location;
use coreplan_sources::{Configuration, Error, Settings, settings_file};
use serde::Serialize;
use serde_json::json;

use crate::project::Project;

/// What a search found.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Listing {
    /// The configurations that were found.
    pub configurations: Vec<Listed>,
    /// The files that were skipped, in the order of their paths.
    pub skipped: Vec<Skipped>,
}

/// One configuration, and where it comes from.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Listed {
    /// The name by which reports and `--select` know it.
    pub name: String,
    /// Where its Corefile stands.
    #[serde(flatten)]
    pub location: Location,
    /// The kind of file that holds it.
    pub carrier: &'static str,
    /// The CoreDNS release that runs it.
    pub coredns: String,
    /// Why that release was chosen.
    pub coredns_reason: String,
    /// Its platform. A `coredns-custom` whose platform is not known has each platform that reads one.
    pub platforms: Vec<String>,
    /// The `coreplan.toml` in force.
    pub settings_file: Option<String>,
}

/// A file that was opened and is no configuration.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Skipped {
    /// The file's path.
    pub file: String,
    /// Why it was skipped.
    pub why: String,
}

impl Project {
    /// Lists what was found, without loading any Corefile. Finding nothing is no error.
    pub fn list(&self) -> Listing {
        let skipped = self.found.skipped.iter().map(|skipped| Skipped {
            file: skipped.file.clone(),
            why: skipped.why.clone(),
        });
        Listing {
            configurations: self.found.configurations.iter().map(listed).collect(),
            skipped: skipped.collect(),
        }
    }

    /// A `coreplan.toml` for the working folder, with the project's settings and an entry for each configuration that
    /// is under no such file yet.
    pub fn init(&self) -> Result<String, Error> {
        self.require_some()?;
        let is_free = |configuration: &&Configuration| {
            configuration.origin.settings_file.is_none() && !configuration.origin.paths.is_empty()
        };
        let free: Vec<&Configuration> = self.found.configurations.iter().filter(is_free).collect();
        if free.is_empty() {
            let used = self
                .found
                .configurations
                .iter()
                .find_map(|configuration| configuration.origin.settings_file.as_deref());
            let error = Error::new(format!(
                "{} is in force here already",
                used.unwrap_or(settings_file::NAME)
            ));
            return Err(error.with_help("edit that file"));
        }
        let mut text = String::from(
            "# Settings here hold for every configuration. Paths start at this file's folder.\n",
        );
        let mut settings = self.settings.clone();
        settings.select.clear();
        let defaults = json!(Settings::default());
        for (key, value) in json!(settings).as_object().into_iter().flatten() {
            if *value != defaults[key] {
                text += &format!("{key} = {}\n", toml(value));
            }
        }
        for together in free.chunk_by(|a, b| a.origin.paths == b.origin.paths) {
            text += "\n[[configuration]]\n";
            if let [only] = together {
                text += &format!("name = {}\n", toml(&only.name.as_str().into()));
            }
            text += &format!(
                "paths = {}\n",
                toml(&together[0].origin.paths.clone().into())
            );
            if self.settings.coredns.is_none()
                && together
                    .iter()
                    .all(|configuration| configuration.release.stated.is_none())
            {
                text += &format!("# coredns = \"{}\"\n", together[0].release.release);
            }
        }
        Ok(text)
    }
}

fn listed(configuration: &Configuration) -> Listed {
    let all = std::iter::once(configuration).chain(&configuration.alternatives);
    Listed {
        name: configuration.name.clone(),
        location: Location::new(configuration.home.clone()),
        carrier: configuration.carrier.name(),
        coredns: configuration.release.release.to_string(),
        coredns_reason: configuration.release.reason(),
        platforms: all
            .filter_map(|configuration| configuration.platform)
            .map(|platform| platform.to_string())
            .collect(),
        settings_file: configuration.origin.settings_file.clone(),
    }
}

/// TOML spells strings and truth values as JSON does, except that it must escape DEL.
fn toml(value: &serde_json::Value) -> String {
    match value {
        serde_json::Value::Array(items) => format!(
            "[{}]",
            items.iter().map(toml).collect::<Vec<_>>().join(", ")
        ),
        serde_json::Value::Object(entries) => {
            let entries = entries
                .iter()
                .map(|(key, value)| format!("{} = {}", toml(&key.as_str().into()), toml(value)));
            format!("{{ {} }}", entries.collect::<Vec<_>>().join(", "))
        }
        scalar => scalar.to_string().replace('\x7f', "\\u007f"),
    }
}
