//! Finds names by address.

use std::net::IpAddr;

use super::search::Search;
use super::{EVERY_POINTER, NO_EXTERNAL_POINTERS, POINTERS_NEED_HOSTNAME};
use crate::dns::name;
use crate::go;

impl Search<'_, '_> {
    /// The address that a reverse name stands for. Some releases allow leading zeros.
    pub fn address_of(&self, name: &str) -> Option<IpAddr> {
        name::address_of(name).or_else(|| {
            let octets: Vec<&str> = name.strip_suffix(".in-addr.arpa.")?.rsplit('.').collect();
            go::ip(&octets.join("."), self.exchange.release).filter(IpAddr::is_ipv4)
        })
    }

    /// The names that PTR records give, relative to the zone. `namespace_labels` hides none of them.
    pub(super) fn find_address(&mut self, address: IpAddr) -> Option<Vec<String>> {
        let view = self.view;
        let holders = self.view.cluster.holders(address);
        let internal = holders
            .services
            .iter()
            .filter(|service| view.cluster_ips(service).contains(&address));
        let mut services = internal.chain(
            holders
                .external
                .iter()
                .filter(|_| !view.has(&NO_EXTERNAL_POINTERS)),
        );
        if let Some(service) =
            services.find(|service| view.sees(&service.labels) && view.lists(&service.namespace))
        {
            self.say(format_args!(
                "Service {}/{}",
                service.namespace, service.name
            ));
            return Some(vec![format!("{}.{}.svc", service.name, service.namespace)]);
        }
        self.read_endpoints();
        let mut names = Vec::new();
        let mut is_unnamed = false;
        for (slice, endpoint) in view
            .endpoints_at(address)
            .filter(|(slice, _)| view.lists(&slice.namespace))
        {
            if endpoint.hostname.is_none() && view.has(&POINTERS_NEED_HOSTNAME) {
                is_unnamed = true;
            } else if names.is_empty() || view.has(&EVERY_POINTER) {
                let label = view.label(endpoint);
                self.say(format_args!(
                    "Service {}/{}, endpoint {label}",
                    slice.namespace, slice.service
                ));
                names.push(format!("{label}.{}.{}.svc", slice.service, slice.namespace));
            }
        }
        names.sort();
        names.dedup();
        match names.is_empty() {
            true if is_unnamed => {
                self.miss(format_args!("the endpoint at {address} has no hostname"))
            }
            true => self.absent(format_args!("Service or ready endpoint at {address}")),
            false => Some(names),
        }
    }
}
