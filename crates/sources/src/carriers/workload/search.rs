//! Which file a container's CoreDNS reads, and what happens if it is not there.

use coreplan_coredns::Release;
use coreplan_syntax::{Entry, Host, Lookup, path};

use super::arguments::Arguments;
use super::pod::Pod;
use super::volumes::Volumes;
use crate::carriers::config_map::corefile_keys;
use crate::carriers::not_found::{self, Sought};
use crate::carriers::{COREFILE, Draft, Scope};
use crate::configuration::Carrier;
use crate::container::{Container, Content, Mount};
use crate::image::Build;

/// The names of the workloads that platforms run their own CoreDNS in.
const PLATFORMS_OWN: &[&str] = &["coredns", "rke2-coredns-rke2-coredns"];

pub(super) struct Search<'a> {
    pub scope: &'a Scope<'a>,
    pub pod: &'a Pod<'a>,
    pub arguments: &'a Arguments,
    pub volumes: &'a Volumes,
    pub build: Build,
    pub release: Release,
}

impl Search<'_> {
    /// Sets the draft's Corefile. `None` if the input does not hold it, so that there is nothing to check.
    pub fn settle(&self, draft: &mut Draft) -> Option<()> {
        let conf = self.arguments.flag(&["conf"]);
        let named = conf
            .as_ref()
            .map_or(Some("Corefile"), |flag| flag.value.as_deref())
            .filter(|path| *path != "stdin");
        draft.corefile = path::join(
            &draft.container.working_directory,
            named.unwrap_or(COREFILE),
        );
        let mut source = draft.corefile.clone();
        if self.build == Build::NodeCache {
            source = self.render_base(draft).unwrap_or(source);
        }
        let is_certain = named.is_some() && self.arguments.are_whole && self.build != Build::Custom;
        match self.seen(draft).read(&draft.corefile) {
            Lookup::Known(Entry::File(_)) => self.adopt(draft, &source),
            Lookup::Absent | Lookup::Known(Entry::Directory)
                if is_certain && self.pod.workload.is_whole() =>
            {
                self.miss(draft)
            }
            Lookup::Unknown(_) if conf.is_some() && named.is_some() => self.take_stock(draft)?,
            _ => self.guess(draft).or_else(|| self.take_stock(draft))?,
        }
        Some(())
    }

    /// The container with the user's own `--mount`s.
    fn seen(&self, draft: &Draft) -> Container {
        let mut container = draft.container.afresh();
        container
            .mounts
            .extend(self.scope.surroundings.mounts.iter().cloned());
        container
    }

    /// The node cache writes the file that it reads from another, whose path this returns.
    fn render_base(&self, draft: &mut Draft) -> Option<String> {
        let path = |flag, default: &str| {
            path::join(
                "/",
                self.arguments.value(flag).as_deref().unwrap_or(default),
            )
        };
        let base = path("basecorefile", "/etc/coredns/Corefile.base");
        let rendered = path("corefile", "/etc/Corefile");
        let content = self.seen(draft).located(&base).map(Content::File);
        let is_missing = content.is_none() && self.seen(draft).read(&base) == Lookup::Absent;
        if is_missing || rendered != draft.corefile {
            return None;
        }
        draft.container.mounts.push(content.map_or_else(
            || super::volumes::unknown(&rendered),
            |content| Mount::exact(&rendered, content),
        ));
        Some(base)
    }

    fn adopt(&self, draft: &mut Draft, path: &str) {
        if let Some((map, key)) = self.volumes.keys.get(path) {
            (draft.name, draft.home, draft.config_map) =
                (key.place().file().into(), key.place(), Some(map.clone()));
        }
    }

    /// The path of a mounted file that looks like a Corefile.
    fn likely_path(&self) -> Option<&String> {
        let mut keys = self.volumes.keys.iter();
        let found = keys.find(|(_, (map, key))| {
            corefile_keys(map)
                .iter()
                .any(|(other, _)| other.as_str() == key.as_str())
        });
        found.map(|(path, _)| path)
    }

    /// Where the command line is not known, the mounted Corefile is most likely the one that is read.
    fn guess(&self, draft: &mut Draft) -> Option<()> {
        draft.corefile = self.likely_path()?.clone();
        draft.assumptions.push(format!(
            "the container starts CoreDNS with {}",
            draft.corefile
        ));
        self.adopt(draft, self.likely_path()?);
        Some(())
    }

    fn take_stock(&self, draft: &mut Draft) -> Option<()> {
        let object = &self.pod.workload.object;
        let is_platforms = PLATFORMS_OWN.contains(&object.name())
            && object
                .namespace()
                .is_none_or(|namespace| namespace == "kube-system");
        let has_base = self
            .pod
            .maps
            .get(object.name())
            .into_iter()
            .flatten()
            .any(|map| !corefile_keys(map).is_empty());
        let is_wanted = self.scope.surroundings.platform.is_some() || draft.custom.is_some();
        let stock = self.scope.stock(
            draft
                .platform
                .filter(|_| is_platforms && is_wanted && !has_base)?,
        );
        draft.corefile = stock.corefile;
        draft.container.mounts.extend(stock.container.mounts);
        draft.carrier = if draft.custom.is_some() {
            Carrier::Custom
        } else {
            Carrier::Stock
        };
        Some(())
    }

    fn miss(&self, draft: &mut Draft) {
        let likely = self.likely_path();
        if let Some(likely) = likely {
            self.adopt(draft, likely);
        }
        let container = &self.pod.workload.container;
        let mount = self.volumes.maps.first().map(|(_, mount)| mount);
        let sought = match self.arguments.flag(&["conf"]) {
            Some(conf) => Sought::Named(conf.node.place()),
            None => Sought::ByDefault(
                mount
                    .or(container.get("image"))
                    .unwrap_or(container)
                    .place(),
                self.release,
            ),
        };
        not_found::report(draft, sought, likely.map(String::as_str));
    }
}
