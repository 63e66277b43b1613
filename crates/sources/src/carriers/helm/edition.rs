//! Which version of the published chart a release installs, and what that version does.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use coreplan_coredns::Release;
use serde::Deserialize;

use crate::charts::Publisher;
use crate::charts::semver::{Semver, Versions};

/// The ways in which versions of the chart differ.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "snake_case")]
pub(super) enum Feature {
    /// The role covers EndpointSlices.
    EndpointSlices,
    /// `extraConfig` is printed.
    ExtraConfig,
    /// The parameters of `prometheus` give a port of the container.
    PrometheusPort,
    /// With `hpa.enabled` the Deployment has no `replicas`.
    HpaHasTheCount,
    /// A release whose name holds the chart's gives its objects that name alone.
    ShortNames,
    /// A server may have a `servicePort`.
    ServicePort,
    /// The container drops all capabilities but that to bind a low port.
    DropsCapabilities,
    /// The default `lameduck` is 10s, not 5s.
    LongLameduck,
    /// A zone with the scheme `https://` puts TCP on its port.
    HttpsOverTcp,
    /// A port that no zone's scheme speaks for gets UDP alone, not both protocols.
    UdpByDefault,
    /// A zone without a scheme counts as `dns://`, and so has TCP only with `use_tcp`.
    DnsByDefault,
    /// `rbac.multiclusterEnable` is read.
    Multicluster,
    /// `automountServiceAccountToken` is read.
    TokenSwitch,
    /// `deployment.dnsPolicy` and `deployment.dnsConfig` are read.
    DnsPolicy,
    /// RKE2's default `kubernetes` no longer serves `cluster.local` beside the cluster's own domain.
    OwnDomainOnly,
    /// With `nodelocal.use_cilium_lrp`, RKE2's chart makes no Service.
    CiliumHasTheService,
}

/// For each CoreDNS release, the charts that run it.
type Charts = BTreeMap<String, Vec<String>>;

#[derive(Deserialize)]
struct Table {
    coredns: Charts,
    rke2: Charts,
    since: BTreeMap<Feature, String>,
    rke2_since: BTreeMap<Feature, String>,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    toml::from_str(include_str!("../../../data/helm-charts.toml")).expect("the table is valid")
});

/// A version of the chart.
#[derive(Clone)]
pub(super) struct Edition {
    pub publisher: Publisher,
    version: Semver,
    /// As the publisher spells it.
    pub name: String,
    pub coredns: Release,
}

impl Edition {
    /// Oldest first.
    fn all(publisher: Publisher) -> Vec<Self> {
        let charts = match publisher {
            Publisher::CoreDns => &TABLE.coredns,
            Publisher::Rke2 => &TABLE.rke2,
        };
        let mut all = Vec::new();
        for (coredns, names) in charts {
            all.extend(names.iter().map(|name| Self {
                publisher,
                version: Semver::parse(name).expect("the table has versions"),
                name: name.clone(),
                coredns: Release::parse(coredns).expect("the table names known releases"),
            }));
        }
        all.sort_by(|left, right| left.version.cmp(&right.version));
        all
    }

    pub fn newest(publisher: Publisher) -> Self {
        Self::all(publisher).pop().expect("the table is not empty")
    }

    /// The chart that Helm takes for a version or a range. `None` if it may be newer than any that is known.
    pub fn chosen_by(publisher: Publisher, written: &str) -> Option<Self> {
        let mut all = Self::all(publisher);
        let newest = all.last()?.version.clone();
        let is_exact = written.split('.').count() >= 3;
        if let Some(version) = Semver::parse(written).filter(|_| is_exact) {
            let known = all
                .into_iter()
                .rfind(|edition| edition.version <= version)?;
            let name = written.into();
            return (version <= newest).then_some(Self {
                version,
                name,
                ..known
            });
        }
        let range = Versions::parse(written)?;
        let next_minor = Semver {
            numbers: [newest.numbers[0], newest.numbers[1] + 1, 0],
            prerelease: String::new(),
        };
        all.retain(|edition| range.contains(&edition.version));
        all.pop().filter(|_| !range.contains(&next_minor))
    }

    /// The first chart that runs this release, or a later one.
    pub fn first_with(publisher: Publisher, coredns: Release) -> Option<Self> {
        Self::all(publisher)
            .into_iter()
            .find(|edition| edition.coredns >= coredns)
    }

    /// The first chart of the latest release that is no newer than this one.
    pub fn first_in_the_days_of(publisher: Publisher, coredns: Release) -> Option<Self> {
        let releases = Self::all(publisher)
            .into_iter()
            .map(|edition| edition.coredns);
        Self::first_with(
            publisher,
            releases.filter(|release| *release <= coredns).max()?,
        )
    }

    pub fn has(&self, feature: Feature) -> bool {
        let is_since = |numbers: [u64; 3], first: &String| {
            numbers
                >= Semver::parse(first)
                    .expect("the table has versions")
                    .numbers
        };
        let [major, minor, patch] = self.version.numbers;
        match (self.publisher, TABLE.rke2_since.get(&feature)) {
            (Publisher::CoreDns, Some(_)) => false,
            (Publisher::CoreDns, None) => is_since([major, minor, patch], &TABLE.since[&feature]),
            (Publisher::Rke2, Some(first)) => is_since([major, minor, patch], first),
            // Its patches undo these two.
            (Publisher::Rke2, None)
                if matches!(feature, Feature::ShortNames | Feature::UdpByDefault) =>
            {
                false
            }
            // The last two digits count the copies of one version of the project's chart.
            (Publisher::Rke2, None) => {
                is_since([major, minor, patch / 100], &TABLE.since[&feature])
            }
        }
    }
}
