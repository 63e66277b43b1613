//! One query's search of the cluster, and the words that describe how it went.

use std::fmt::Display;
use std::net::IpAddr;

use coreplan_syntax::Span;

use super::question::{Question, is_wildcard, matches};
use super::selector::is_dns_label;
use super::view::View;
use super::{Kubernetes, NO_ENDPOINTS_PANICS, Pods};
use crate::dns::{RecordType, name};
use crate::go;
use crate::server::{Act, Exchange, Halt, StepReason};
use crate::world::cluster::Host;

/// One place that a name leads to.
#[derive(Clone, Debug)]
pub struct Target {
    pub host: Host,
    pub port: PortNumber,
    /// The name, relative to the zone, that SRV and NS records give for it.
    pub owner: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PortNumber {
    Known(u16),
    /// It has no SRV record.
    Absent,
    NotSupplied,
}

impl From<Option<u16>> for PortNumber {
    fn from(number: Option<u16>) -> Self {
        number.map_or(Self::Absent, Self::Known)
    }
}

impl Target {
    pub fn address(address: IpAddr, port: PortNumber, owner: String) -> Self {
        Self {
            host: Host::Address(address),
            port,
            owner,
        }
    }

    /// Takes the place of an address that was not supplied.
    pub fn stand_in(kind: RecordType, port: PortNumber, owner: String) -> Self {
        let kind = if kind == RecordType::AAAA {
            kind
        } else {
            RecordType::A
        };
        Self {
            host: Host::Unsupplied(kind),
            port,
            owner,
        }
    }
}

/// `None` means that the name does not exist.
pub type Found = Option<Vec<Target>>;

pub struct Search<'s, 'a> {
    pub view: View<'a>,
    pub exchange: &'s mut Exchange<'a>,
    /// The type asked, which decides the family of a stand-in.
    pub kind: RecordType,
    /// The line that the next step will point at.
    pub span: Span,
    note: String,
    /// Whether the note says why a Service that exists has no record.
    is_service_unusable: bool,
    /// Whether the note names a Service that is only assumed to exist.
    pub is_service_assumed: bool,
    has_panicked: bool,
}

impl<'s, 'a> Search<'s, 'a> {
    pub fn new(settings: &'a Kubernetes, exchange: &'s mut Exchange<'a>, kind: RecordType) -> Self {
        let view = View::new(settings, exchange.servers);
        Self {
            view,
            exchange,
            kind,
            span: settings.span,
            note: String::new(),
            is_service_unusable: false,
            is_service_assumed: false,
            has_panicked: false,
        }
    }

    /// Sets the words of the next step.
    pub fn say(&mut self, note: impl Display) {
        self.is_service_unusable = false;
        self.is_service_assumed = false;
        if self.exchange.explains() {
            self.note = note.to_string();
        }
    }

    pub fn miss<T>(&mut self, note: impl Display) -> Option<T> {
        self.say(note);
        None
    }

    /// A miss although the Service exists.
    pub fn unusable<T>(&mut self, note: impl Display) -> Option<T> {
        self.say(note);
        self.is_service_unusable = true;
        None
    }

    /// The name exists, with nothing under it.
    pub fn empty(&mut self, note: impl Display) -> Found {
        self.say(note);
        Some(Vec::new())
    }

    pub fn step(&mut self, act: Act, ending: impl Display) {
        let reason = if self.is_service_unusable {
            Some(StepReason::UnusableService(self.note.clone()))
        } else if self.is_service_assumed {
            Some(StepReason::AssumedService)
        } else {
            None
        };
        self.exchange.step_for(
            reason,
            act,
            self.span,
            format_args!("{}{ending}", self.note),
        );
    }

    /// Marks where CoreDNS turns to its cache of endpoints, which `noendpoints` may have left unset.
    pub fn read_endpoints(&mut self) {
        self.has_panicked |= self.view.settings.no_endpoints && self.view.has(&NO_ENDPOINTS_PANICS);
    }

    /// Whether CoreDNS got through the search.
    pub fn survive(&mut self) -> Result<(), Halt> {
        if !self.has_panicked {
            return Ok(());
        }
        self.exchange.step(
            Act::Failed,
            self.span,
            "this needs endpoints, and with `noendpoints` this release panics",
        );
        Err(Halt::Panic)
    }

    pub fn assume(&mut self, what: impl Display) {
        self.exchange.assume(format_args!(
            "{what}; this was not verified (--cluster FILE)"
        ));
    }

    /// A miss for want of an object, which is certain only if a whole cluster was supplied.
    pub fn absent<T>(&mut self, what: impl Display) -> Option<T> {
        if !self.view.cluster.is_dump()
            && (self.view.is_guessing() || !self.view.servers.world.closed)
        {
            self.assume(format_args!("there is no {what}"));
        }
        self.miss(format_args!("no {what}"))
    }

    /// Whether an object with these names is taken to exist though it was not supplied.
    pub fn may_assume(&self, names: &[&str]) -> bool {
        let is_name = |name: &&str| {
            name.is_empty() || is_dns_label(name) || is_wildcard(name, self.exchange.release)
        };
        self.view.is_guessing() && !self.exchange.from_search && names.iter().all(is_name)
    }

    pub fn question<'n>(&self, name: &'n str, zone: &str) -> Option<Question<'n>> {
        let settings = self.view.settings;
        Question::parse(
            name,
            zone,
            settings.multicluster.covers(zone),
            settings.zonal,
        )
    }

    /// What the lower-case `name` in `zone` leads to.
    pub fn find(&mut self, name: &str, zone: &str) -> Found {
        let Some(question) = self.question(name, zone) else {
            return self.miss("not the name of a Service or Pod");
        };
        if question.kind.is_empty() {
            return self.empty("a name above all Services and Pods");
        }
        if name::is_reverse(name) {
            return self.miss("not the name of a Service or Pod");
        }
        if !is_wildcard(question.namespace, self.exchange.release) {
            self.check_namespace(question.namespace)?;
        }
        match question.kind {
            "pod" if self.view.settings.pods == Pods::Disabled => {
                self.miss("Pods have no names without `pods`")
            }
            _ if question.service.is_empty() => {
                if self.view.cluster.namespace(question.namespace).is_none()
                    && self.view.is_guessing()
                {
                    self.assume(format_args!("namespace {} exists", question.namespace));
                }
                self.empty(format_args!("namespace {}", question.namespace))
            }
            "pod" => self.find_pod(&question),
            _ => self.find_services(&question, self.view.settings.multicluster.covers(zone)),
        }
    }

    /// Whether the namespace exists and is exposed.
    pub fn check_namespace(&mut self, name: &str) -> Option<()> {
        let settings = self.view.settings;
        if settings.unreachable.is_some() {
            return self.miss(format_args!("namespace {name} is not known"));
        }
        if !self.view.lists(name) {
            return self.miss(format_args!(
                "namespace {name} is not listed in `namespaces`"
            ));
        }
        let namespace = self.view.cluster.namespace(name);
        if namespace.is_none() && !self.may_assume(&[name]) {
            return self.absent(format_args!("namespace {name}"));
        }
        let Some(selector) = &settings.namespace_labels else {
            return Some(());
        };
        let is_seen = namespace.is_some_and(|namespace| selector.matches(&namespace.labels));
        if !namespace.is_some_and(|namespace| namespace.is_declared) && !is_seen {
            let verb = if self.view.is_guessing() {
                "matches"
            } else {
                "does not match"
            };
            self.assume(format_args!("namespace {name} {verb} `namespace_labels`"));
        }
        if is_seen || self.view.is_guessing() {
            return Some(());
        }
        self.span = selector.span;
        self.miss(format_args!(
            "namespace {name} does not match `namespace_labels`"
        ))
    }

    fn find_pod(&mut self, question: &Question) -> Found {
        let view = self.view;
        let release = self.exchange.release;
        let Question {
            namespace,
            service: label,
            ..
        } = *question;
        let is_verified = view.settings.pods == Pods::Verified;
        if is_verified && is_wildcard(label, release) && !is_wildcard(namespace, release) {
            return self.empty(format_args!("namespace {namespace}"));
        }
        let is_ipv4 = label.matches('-').count() == 3 && !label.contains("--");
        let text = label.replace('-', if is_ipv4 { "." } else { ":" });
        let Some(address) =
            go::ip(&text, release).filter(|address| !is_verified || address.to_string() == text)
        else {
            return self.miss(format_args!("`{label}` does not spell an address"));
        };
        let is_exposed = |name: &str| {
            view.lists(name)
                && view
                    .cluster
                    .namespace(name)
                    .is_some_and(|namespace| view.sees_namespace(&namespace.labels))
        };
        let mut pods = view.pods_at(address);
        match pods
            .find(|pod| matches(namespace, &pod.namespace, release) && is_exposed(&pod.namespace))
        {
            Some(pod) => self.say(format_args!("Pod {}/{}", pod.namespace, pod.name)),
            None if !is_verified => {
                if view.cluster.namespace(namespace).is_none() && view.is_guessing() {
                    self.assume(format_args!("namespace {namespace} exists"));
                }
                self.say("the address in the name, which `pods insecure` does not check");
            }
            None if self.may_assume(&[]) => {
                self.assume(format_args!(
                    "a Pod in {namespace} has the address {address}"
                ));
                self.say(format_args!("Pod in {namespace} at {address}"));
            }
            None => return self.absent(format_args!("Pod in {namespace} at {address}")),
        }
        Some(vec![Target::address(
            address,
            PortNumber::Known(0),
            format!("{label}.{namespace}.pod"),
        )])
    }
}
