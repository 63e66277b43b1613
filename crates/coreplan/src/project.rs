//! The configurations found in some files.

use std::sync::{Arc, OnceLock};

use coreplan_analysis::Loaded;
use coreplan_coredns::World;
use coreplan_coredns::suggest::one_of;
use coreplan_lint::rules;
use coreplan_sources::{
    Carrier, Changes, Configuration, Discovery, Error, Files, Node, Settings, Unread, discover,
};

/// The configurations in a set of files. Each is loaded when a job first needs it.
pub struct Project {
    pub(crate) files: Arc<dyn Files>,
    pub(crate) paths: Vec<String>,
    pub(crate) settings: Settings,
    pub(crate) found: Discovery,
    loaded: Vec<OnceLock<Loaded>>,
}

impl Project {
    /// Reads `paths`, which are files or folders to search. With none, it is the stock of the platform in `settings`.
    pub fn open(
        files: Arc<dyn Files>,
        paths: &[String],
        settings: &Settings,
    ) -> Result<Self, Error> {
        let found = discover(&files, paths, settings)?;
        Self::new(files, paths, settings, found)
    }

    /// Like [`open`](Self::open), for a version to compare this one with. A dump of the cluster that both name is parsed
    /// only once.
    pub fn open_version(
        &self,
        files: Arc<dyn Files>,
        paths: &[String],
        settings: &Settings,
    ) -> Result<Self, Error> {
        let found = self.found.in_version(&files, paths, settings)?;
        Self::new(files, paths, settings, found)
    }

    fn new(
        files: Arc<dyn Files>,
        paths: &[String],
        settings: &Settings,
        found: Discovery,
    ) -> Result<Self, Error> {
        if let Some((name, place)) = found
            .rule_names
            .iter()
            .find(|(name, _)| rules::find(name).is_none())
        {
            return Err(Error::at(place, format!("there is no rule `{name}`"))
                .with_help(coreplan_lint::unknown_rule_help(name)));
        }
        let loaded = found
            .configurations
            .iter()
            .map(|_| OnceLock::new())
            .collect();
        Ok(Self {
            files,
            paths: paths.to_vec(),
            settings: settings.clone(),
            found,
            loaded,
        })
    }

    /// Those configurations of the working folder's repository that read any of the `changed` files, which may have
    /// been removed. It [`is_empty`](Self::is_empty) if there are none.
    pub fn affected(
        files: Arc<dyn Files>,
        changed: &[String],
        settings: &Settings,
    ) -> Result<Self, Error> {
        let changes = Changes::new(&files, changed);
        let top = Vec::from_iter(files.ancestors(".").last());
        let mut project = Self::open(files, &top, settings)?;
        let Discovery {
            configurations,
            unread,
            ..
        } = &mut project.found;
        let mut verdicts = project
            .files
            .map(configurations, |configuration| {
                changes.affect(configuration)
            })
            .into_iter();
        configurations.retain(|_| verdicts.next() == Some(true));
        unread.retain(|unread| changes.touch(&unread.files));
        project.loaded.truncate(configurations.len());
        // A fix opens the project again, and must find the same configurations.
        project.settings.select = configurations
            .iter()
            .map(|configuration| configuration.name.clone())
            .collect();
        Ok(project)
    }

    /// Whether the files hold no configuration, and nothing that seems to be one.
    pub fn is_empty(&self) -> bool {
        self.loaded.is_empty() && self.found.unread.is_empty()
    }

    /// Changes what is around each configuration, so that each has to be loaded again.
    pub(crate) fn change_worlds(&mut self, change: impl Fn(&mut World)) {
        for (configuration, loaded) in self.found.configurations.iter_mut().zip(&mut self.loaded) {
            change(&mut configuration.world);
            loaded.take();
        }
    }

    pub(crate) fn loaded(&self, index: usize) -> &Loaded {
        self.loaded[index].get_or_init(|| {
            let all = &self.found.configurations;
            let own = &self.found.configurations[index];
            let beside = all.iter().filter(|configuration| {
                is_node_cache(configuration) && configuration.cluster == own.cluster
            });
            let mut loaded = Loaded::new(own.clone());
            loaded
                .node_caches
                .extend(beside.filter(|_| !is_node_cache(own)).cloned());
            loaded
        })
    }

    /// `job` of each configuration and its position, in parallel.
    pub(crate) fn map<'a, T: Send>(
        &'a self,
        job: impl Fn(usize, &'a Loaded) -> T + Sync,
    ) -> Result<Vec<T>, Error> {
        self.require_some()?;
        let positions: Vec<usize> = (0..self.loaded.len()).collect();
        self.files
            .map(&positions, |&index| {
                Ok(job(index, self.loaded(index).within_limits()?))
            })
            .into_iter()
            .collect()
    }

    /// The configuration, for a job that takes just one.
    pub(crate) fn only(&self) -> Result<&Loaded, Error> {
        self.require_some()?;
        if self.loaded.len() > 1 {
            let names = one_of(
                self.found
                    .configurations
                    .iter()
                    .take(20)
                    .map(|configuration| configuration.name.as_str()),
            );
            let error = Error::new(format!(
                "there are {} configurations here",
                self.loaded.len()
            ));
            return Err(error.with_help(format!("pass --select with {names}")));
        }
        self.loaded(0).within_limits()
    }

    pub(crate) fn require_some(&self) -> Result<(), Error> {
        if !self.loaded.is_empty() {
            return Ok(());
        }
        if let Some(Unread { cause, .. }) = self.found.unread.first() {
            return Err(cause.diagnostic().into());
        }
        let help = match &self.found.skipped[..] {
            [only] => format!("{}: {}", only.file, only.why),
            [_, ..] => "`coreplan list` says why each file was skipped".into(),
            [] => {
                "name a Corefile, a file that carries one, or a folder that holds such files".into()
            }
        };
        let place = if self.paths.is_empty() {
            "was named".into()
        } else {
            format!("is in {}", self.paths.join(", "))
        };
        Err(Error::new(format!("no CoreDNS configuration {place}")).with_help(help))
    }
}

/// Whatever image runs it.
fn is_node_cache(configuration: &Configuration) -> bool {
    let is_named = |map: &Node| ["node-local-dns", "nodelocaldns"].contains(&map.name());
    configuration.carrier == Carrier::NodeCache
        || configuration.config_map.as_ref().is_some_and(is_named)
}
