//! Finds Services and their endpoints by name.

use super::question::{Question, is_wildcard, matches};
use super::search::{Found, PortNumber, Search, Target};
use super::{ALIAS_HAS_NO_PORTS, ALIAS_TAKES_ENDPOINTS};
use crate::dns::{RecordType, name};
use crate::go;
use crate::world::cluster::{Catalogue, Host, Namespace, Service, ServiceKind};

/// The name of an endpoint of `service`, or that of the Service itself if no endpoint is asked for.
fn with_endpoint(endpoint: &str, service: &str) -> String {
    match endpoint {
        "" => service.into(),
        _ => format!("{endpoint}.{service}"),
    }
}

impl<'a> Search<'_, 'a> {
    pub(super) fn find_services(&mut self, question: &Question, is_import: bool) -> Found {
        let view = self.view;
        let release = self.exchange.release;
        let Question {
            namespace,
            service: name,
            ..
        } = *question;
        if is_wildcard(namespace, release) || is_wildcard(name, release) {
            return self.find_by_wildcard(question);
        }
        let noun = if is_import {
            "ServiceImport"
        } else {
            "Service"
        };
        let catalogue = view.cluster.namespace(namespace).map(|found| {
            if is_import {
                &found.imported
            } else {
                &found.local
            }
        });
        let Some((catalogue, service)) =
            catalogue.and_then(|catalogue| Some((catalogue, catalogue.services.get(name)?)))
        else {
            return self.assume_service(question, noun);
        };
        let (is_seen, selector, option) = match is_import {
            true => (
                view.sees_namespace(&service.labels),
                &view.settings.namespace_labels,
                "namespace_labels",
            ),
            false => (view.sees(&service.labels), &view.settings.labels, "labels"),
        };
        if let Some(selector) = selector.as_ref().filter(|_| !is_seen) {
            self.span = selector.span;
            return self.unusable(format_args!(
                "{noun} {namespace}/{name} does not match `{option}`"
            ));
        }
        let found = self.targets(catalogue, service, question, is_import);
        match &found {
            Ok(_) if question.endpoint.is_empty() => {
                self.say(format_args!("{noun} {namespace}/{name}"))
            }
            Ok(_) => self.say(format_args!(
                "{noun} {namespace}/{name}, endpoint {}",
                question.endpoint
            )),
            Err(why) => return self.unusable(format_args!("{noun} {namespace}/{name} {why}")),
        }
        found.ok()
    }

    fn assume_service(&mut self, question: &Question, noun: &str) -> Found {
        let Question {
            namespace,
            service,
            endpoint,
            ..
        } = *question;
        let needs_endpoints = !endpoint.is_empty() || self.view.settings.ignores_empty_services;
        if self.view.is_guessing() && needs_endpoints && self.view.settings.no_endpoints {
            self.read_endpoints();
            return self.unusable(format_args!(
                "{noun} {namespace}/{service} has no endpoints, because of `noendpoints`"
            ));
        }
        if self.view.is_guessing() && !question.ports.is_possible() {
            return self.miss("not the name of a Service or of its port");
        }
        if !self.may_assume(&[namespace, service, endpoint]) {
            return self.absent(format_args!("{noun} {namespace}/{service}"));
        }
        let below = if endpoint.is_empty() {
            String::new()
        } else {
            format!(", with the endpoint {endpoint}")
        };
        self.assume(format_args!("{noun} {namespace}/{service} exists{below}"));
        self.say(format_args!("{noun} {namespace}/{service}"));
        self.is_service_assumed = true;
        let target = Target::stand_in(
            self.kind,
            PortNumber::NotSupplied,
            with_endpoint(endpoint, &format!("{service}.{namespace}.svc")),
        );
        Some(vec![target])
    }

    fn find_by_wildcard(&mut self, question: &Question) -> Found {
        let view = self.view;
        let release = self.exchange.release;
        let mut found = (!is_wildcard(question.namespace, release)).then(Vec::new);
        for Namespace { local, .. } in view.exposed() {
            for service in local
                .services
                .values()
                .filter(|service| view.sees(&service.labels))
            {
                if matches(question.namespace, &service.namespace, release)
                    && matches(question.service, &service.name, release)
                    && let Ok(targets) = self.targets(local, service, question, false)
                {
                    found.get_or_insert_default().extend(targets);
                }
            }
        }
        if view.is_guessing() && found.as_ref().is_none_or(Vec::is_empty) && self.may_assume(&[]) {
            return self.assume_service(question, "Service");
        }
        let how_many = if found.is_some() { "every" } else { "no" };
        self.say(format_args!(
            "{how_many} Service that matches {}/{}",
            question.namespace, question.service
        ));
        found
    }

    /// Fails with words that can follow the Service's name.
    fn targets(
        &mut self,
        catalogue: &'a Catalogue,
        service: &'a Service,
        question: &Question,
        is_import: bool,
    ) -> Result<Vec<Target>, &'static str> {
        let (
            view,
            Service {
                name, namespace, ..
            },
        ) = (self.view, service);
        let owner = format!("{name}.{namespace}.svc");
        if !question.zone.is_empty() && !service.is_headless() {
            return Err("is not headless, so it has no names by zone");
        }
        if let ServiceKind::ExternalName(alias) = &service.kind {
            return self.alias(alias, question, owner);
        }
        if view.settings.ignores_empty_services && !service.is_headless() {
            self.read_endpoints();
            if view.lacks_endpoints(catalogue, service) {
                self.assume(format_args!(
                    "Service {namespace}/{name} has a ready endpoint"
                ));
            } else if view
                .slices(catalogue, name)
                .all(|slice| view.endpoints(slice).next().is_none())
            {
                return Err("has no ready endpoint, and `ignore empty_service` hides it");
            }
        }
        if service.is_headless() || !question.endpoint.is_empty() {
            let mut targets =
                self.endpoint_targets(catalogue, service, question, &owner, is_import);
            if targets.is_empty() && question.only_prefers_zone {
                let anywhere = Question {
                    zone: String::new(),
                    ..question.clone()
                };
                targets = self.endpoint_targets(catalogue, service, &anywhere, &owner, is_import);
            }
            return match targets.is_empty() && question.zone.is_empty() {
                true if view.settings.no_endpoints => {
                    Err("has no endpoints, because of `noendpoints`")
                }
                true if question.endpoint.is_empty() && question.ports.is_any() => {
                    Err("has no ready endpoint")
                }
                true => Err("has no ready endpoint or port by that name"),
                false => Ok(targets),
            };
        }
        let ports = question.ports.select(&service.ports, self.exchange.release);
        if ports.is_empty() || is_import && service.ports.is_empty() {
            return Err("has no such port");
        }
        let hosts = self.cluster_addresses(service, &owner);
        let on_port = |port: Option<u16>| {
            hosts.iter().map(move |host| Target {
                port: port.into(),
                ..host.clone()
            })
        };
        Ok(ports.into_iter().flat_map(on_port).collect())
    }

    pub(super) fn cluster_addresses(&mut self, service: &'a Service, owner: &str) -> Vec<Target> {
        let ServiceKind::Unassigned { ipv4, ipv6 } = service.kind else {
            let addresses = self.view.cluster_ips(service).iter();
            return addresses
                .map(|address| Target::address(*address, PortNumber::Absent, owner.into()))
                .collect();
        };
        let family = if ipv4 && ipv6 {
            "of each family"
        } else if ipv4 {
            "in IPv4"
        } else {
            "in IPv6"
        };
        self.exchange.assume(format_args!(
            "Service {}/{} has an address {family}; the cluster assigns it",
            service.namespace, service.name
        ));
        let kinds = [(ipv4, RecordType::A), (ipv6, RecordType::AAAA)]
            .into_iter()
            .filter(|(has, _)| *has);
        kinds
            .map(|(_, kind)| Target::stand_in(kind, PortNumber::Absent, owner.into()))
            .collect()
    }

    fn alias(
        &self,
        alias: &str,
        question: &Question,
        owner: String,
    ) -> Result<Vec<Target>, &'static str> {
        if !question.endpoint.is_empty() && !self.view.has(&ALIAS_TAKES_ENDPOINTS)
            || !question.ports.is_any() && self.view.has(&ALIAS_HAS_NO_PORTS)
        {
            return Err("is an ExternalName, with no names below it");
        }
        if go::ip(alias, self.exchange.release).is_some() {
            return Err("has an address as its `externalName`, which CoreDNS skips");
        }
        Ok(vec![Target {
            host: Host::Name(name::fqdn(alias)),
            port: PortNumber::Absent,
            owner,
        }])
    }

    /// One for each port of each endpoint that `question` asks for. `owner` is the Service's own name.
    pub fn endpoint_targets(
        &mut self,
        catalogue: &'a Catalogue,
        service: &'a Service,
        question: &Question,
        owner: &str,
        is_import: bool,
    ) -> Vec<Target> {
        let view = self.view;
        let release = self.exchange.release;
        let asked = question.endpoint;
        self.read_endpoints();
        if view.lacks_endpoints(catalogue, service)
            && (asked.is_empty() || !self.exchange.from_search)
        {
            let which = if asked.is_empty() {
                "a ready endpoint".into()
            } else {
                format!("the endpoint {asked}")
            };
            self.assume(format_args!(
                "Service {}/{} has {which}",
                service.namespace, service.name
            ));
            let ports = question.ports.select(&service.ports, release).into_iter();
            return ports
                .map(|_| {
                    Target::stand_in(
                        self.kind,
                        PortNumber::NotSupplied,
                        with_endpoint(asked, owner),
                    )
                })
                .collect();
        }
        let mut targets = Vec::new();
        for slice in view.slices(catalogue, &service.name) {
            if is_import
                && !asked.is_empty()
                && !matches(question.cluster, slice.source_cluster(), release)
            {
                continue;
            }
            let parent = if is_import {
                format!("{}.{owner}", slice.source_cluster())
            } else {
                owner.into()
            };
            let ports = question.ports.select(&slice.ports, release);
            for endpoint in view.endpoints(slice) {
                let label = view.label(endpoint);
                let is_in_zone =
                    question.zone.is_empty() || endpoint.zone.as_ref() == Some(&question.zone);
                if is_in_zone && (asked.is_empty() || matches(asked, &label, release)) {
                    let owner = format!("{label}.{}", parent.trim_start_matches('.'));
                    targets.extend(ports.iter().map(|port| {
                        Target::address(endpoint.address, (*port).into(), owner.clone())
                    }));
                }
            }
        }
        targets
    }
}
