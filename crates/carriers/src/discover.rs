//! From the paths that the user named to configurations.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use coreplan_coredns::suggest::one_of;
use coreplan_syntax::path;

use crate::carriers::{FINDERS, Scope, config_map, plain};
use crate::surroundings::Surroundings;
use crate::{Configuration, Error, FileEntry, Files, Located, Node, Settings, files, yaml};

#[derive(Clone, Default)]
pub struct Discovery {
    pub configurations: Vec<Configuration>,
    pub skipped: Vec<Skipped>,
}

/// A file that was read and gave no configuration.
#[derive(Clone, Debug)]
pub struct Skipped {
    pub file: String,
    pub why: String,
}

enum Input {
    Corefile(Located),
    Documents(Vec<Node>),
    Unrelated,
}

/// Finds the configurations in `paths`. With none, it is the stock configuration of the platform in `settings`.
pub fn discover(files: &Arc<dyn Files>, paths: &[String], settings: &Settings) -> Result<Discovery, Error> {
    let surroundings = Surroundings::read(files, settings.clone())?;
    let alone = Scope { surroundings: &surroundings, objects: Arc::default() };
    let mut found = Discovery::default();
    if let Some(platform) = surroundings.platform.filter(|_| paths.is_empty()) {
        found.configurations.push(alone.finish(alone.stock(platform))?);
    }
    let wanted = expand(&**files, paths)?;
    let inputs = files.map(&wanted, |(file, is_named)| read(&**files, file, *is_named, settings));
    // Named files are applied together; of those found by a search, each folder's are.
    let mut pools: BTreeMap<Option<&str>, Vec<Node>> = BTreeMap::new();
    let mut named_corefiles = Vec::new();
    for ((file, is_named), input) in wanted.iter().zip(inputs) {
        match input? {
            Input::Corefile(text) if *is_named => named_corefiles.push(plain::draft(&alone, &text)),
            Input::Corefile(text) => found.configurations.push(alone.finish(plain::draft(&alone, &text))?),
            Input::Documents(documents) => {
                pools
                    .entry((!is_named).then(|| path::parent(file)))
                    .or_default()
                    .extend(documents.iter().flat_map(Node::objects));
            }
            Input::Unrelated => {}
        }
    }
    for (folder, objects) in pools {
        let scope = Scope { surroundings: &surroundings, objects: objects.into() };
        for find in FINDERS {
            let mut drafts = find(&scope)?;
            if let ([base], None) = (&named_corefiles[..], folder)
                && config_map::replace_stock(&mut drafts, base)
            {
                named_corefiles.clear();
            }
            for draft in drafts {
                found.configurations.push(scope.finish(draft)?);
            }
        }
    }
    let plain = named_corefiles.into_iter().map(|draft| alone.finish(draft)).collect::<Result<Vec<_>, _>>()?;
    found.configurations.splice(0..0, plain);
    name_apart(&mut found.configurations);
    select(&mut found.configurations, &settings.select)?;
    Ok(found)
}

/// Each file, and whether the user named it.
fn expand(files: &dyn Files, paths: &[String]) -> Result<Vec<(String, bool)>, Error> {
    let mut wanted = BTreeMap::new();
    for named in paths {
        let clean = path::clean(named);
        match files.read(&clean)?.ok_or_else(|| files::missing(named))? {
            FileEntry::File(_) => drop(wanted.insert(clean, true)),
            FileEntry::Folder => {
                for file in files.search(&clean) {
                    wanted.entry(file).or_insert(false);
                }
            }
        }
    }
    Ok(wanted.into_iter().collect())
}

fn read(files: &dyn Files, file: &str, is_named: bool, settings: &Settings) -> Result<Input, Error> {
    let name = path::file_name(file).to_lowercase();
    if crate::hcl::has_its_name(&name) {
        let text = Located::file(file, files.text(file)?);
        return match crate::terraform::read(files, &text, settings) {
            Err(_) if !is_named && !text.content().to_lowercase().contains("corefile") => Ok(Input::Unrelated),
            documents => documents.map(Input::Documents),
        };
    }
    let has_yaml_name = name.split('.').skip(1).any(|part| ["yaml", "yml", "json"].contains(&part));
    if !is_named && !has_yaml_name && !name.split('.').any(|part| part == "corefile") {
        return Ok(Input::Unrelated);
    }
    let text = Located::file(file, files.text(file)?);
    let starts_object = |line: &str| {
        ["apiVersion:", "\"apiVersion\":"]
            .iter()
            .any(|key| line.trim_start_matches([' ', '{', '\u{feff}']).starts_with(key))
    };
    if !has_yaml_name && !text.content().lines().any(starts_object) {
        return Ok(Input::Corefile(text));
    }
    match yaml::parse_template(&text, settings) {
        Err(_) if !is_named && !text.content().contains("Corefile") => Ok(Input::Unrelated),
        parsed => parsed.map(Input::Documents),
    }
}

/// Adds the line to names that several share.
fn name_apart(configurations: &mut [Configuration]) {
    let mut counts: HashMap<String, usize> = HashMap::new();
    configurations.iter().for_each(|it| *counts.entry(it.name.clone()).or_default() += 1);
    for configuration in configurations.iter_mut().filter(|it| counts[&it.name] > 1) {
        configuration.name = format!("{}:{}", configuration.name, configuration.home.start().0);
    }
}

fn select(configurations: &mut Vec<Configuration>, names: &[String]) -> Result<(), Error> {
    if let Some(name) = names.iter().find(|name| configurations.iter().all(|it| it.name != **name)) {
        let help = format!("choose {}", one_of(configurations.iter().take(20).map(|it| it.name.as_str())));
        return Err(Error::new(format!("no configuration is named `{name}`")).with_help(help));
    }
    configurations.retain(|it| names.is_empty() || names.contains(&it.name));
    Ok(())
}
