//! The names and addresses that CoreDNS gives for itself, as the zone's name server.

use super::question::Question;
use super::search::{PortNumber, Search, Target};
use super::{NS_FOLLOWS_BIND, NS_NAMES_SERVICE, NS_NEEDS_ADDRESS};
use crate::world::cluster::{Host, Service, Slice};

/// The name server's name, relative to the zone, when no Service leads to CoreDNS.
pub const NAME_SERVER: &str = "ns.dns";

/// Which of a Service's addresses are wanted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Inside,
    Outside { with_headless: bool },
}

impl<'a> Search<'_, 'a> {
    pub fn name_servers(&mut self, side: Side) -> Vec<Target> {
        let view = self.view;
        // CoreDNS reads bound addresses as networks, and so finds none.
        if view.has(&NS_FOLLOWS_BIND)
            && self
                .exchange
                .block
                .is_some_and(|block| !block.binds.is_empty())
        {
            self.say("with `bind`, CoreDNS does not know its own address");
            return Vec::new();
        }
        self.read_endpoints();
        self.say("CoreDNS itself");
        let side = if view.has(&NS_NAMES_SERVICE) {
            side
        } else {
            Side::Inside
        };
        let mut targets = match view.servers.world.address.filter(|_| !view.is_guessing()) {
            Some(address) => {
                let slices: Vec<&Slice> =
                    view.endpoints_at(address).map(|(slice, _)| slice).collect();
                let mut targets = Vec::new();
                for slice in &slices {
                    let service = view.cluster.service(&slice.namespace, &slice.service);
                    if let Some(service) = service.filter(|service| view.sees(&service.labels)) {
                        targets.extend(self.addresses_of(service, side));
                    }
                }
                if slices.is_empty() || targets.is_empty() && !view.has(&NS_NEEDS_ADDRESS) {
                    targets.push(Target::address(
                        address,
                        PortNumber::Absent,
                        NAME_SERVER.into(),
                    ));
                }
                targets
            }
            None => self.usual_name_servers(side),
        };
        if !view.has(&NS_NAMES_SERVICE) {
            targets.truncate(1);
            for target in targets.iter_mut() {
                target.owner = NAME_SERVER.into();
            }
        }
        targets
    }

    fn usual_name_servers(&mut self, side: Side) -> Vec<Target> {
        self.exchange.assume(
            "CoreDNS runs behind the Service kube-system/kube-dns (--cluster FILE and --server IP)",
        );
        match self.view.cluster.service("kube-system", "kube-dns") {
            Some(service) => self.addresses_of(service, side),
            None => vec![Target::stand_in(
                self.kind,
                PortNumber::Absent,
                "kube-dns.kube-system.svc".into(),
            )],
        }
    }

    fn addresses_of(&mut self, service: &'a Service, side: Side) -> Vec<Target> {
        let owner = format!("{}.{}.svc", service.name, service.namespace);
        let namespace = self.view.cluster.namespace(&service.namespace);
        match (side, namespace.filter(|_| service.is_headless())) {
            (
                Side::Inside
                | Side::Outside {
                    with_headless: true,
                },
                Some(namespace),
            ) => {
                let mut targets = self.endpoint_targets(
                    &namespace.local,
                    service,
                    &Question::default(),
                    &owner,
                    false,
                );
                targets.dedup_by(|next, kept| next.host == kept.host);
                targets
            }
            (Side::Inside, None) => self.cluster_addresses(service, &owner),
            (Side::Outside { .. }, _) => {
                let addresses = service
                    .external
                    .iter()
                    .filter(|host| matches!(host, Host::Address(_)));
                addresses
                    .map(|host| Target {
                        host: host.clone(),
                        port: PortNumber::Absent,
                        owner: owner.clone(),
                    })
                    .collect()
            }
        }
    }
}
