//! Reads the directive.

use coreplan_syntax::{Code, Diagnostic, Span};

use super::connection::Connection;
use super::{Kubernetes, Pods, Selector, UPSTREAM_IS_SELF};
use crate::plugin::Plugin;
use crate::plugins::forward::upstream::{self, Targets};
use crate::plugins::transfer;
use crate::setup::{Opt, Result, Setup, Value};

pub fn setup(setup: &mut Setup) -> Box<dyn Plugin> {
    Box::new(setup.stanzas(read).into_iter().next().unwrap_or_default())
}

fn read(setup: &mut Setup) -> Result<Kubernetes> {
    let args = setup.cursor.args();
    let zones = setup.zones_or_block(&args);
    let mut settings = Kubernetes {
        span: setup.span(),
        zones,
        ttl: 5,
        ..Kubernetes::default()
    };
    let are_zones_known = args.iter().all(|word| word.unknown.is_none())
        && (!args.is_empty()
            || setup
                .block
                .written
                .keys
                .iter()
                .all(|key| key.unknown.is_none()));
    if are_zones_known && settings.primary_zone().is_none() {
        let error = setup.error(
            setup.cursor.current(),
            "`kubernetes` needs a valid zone that is not a reverse zone",
        );
        setup.report(error.help(
            "name the cluster's domain first, as in `kubernetes cluster.local in-addr.arpa`",
        ));
    }
    let mut connection = Connection::default();
    setup.options(|setup, option| settings.apply(setup, option, &mut connection));
    settings.check_conflicts(setup);
    if are_zones_known {
        settings.check_multicluster(setup);
    }
    connection.check(setup, &mut settings);
    Ok(settings)
}

impl Kubernetes {
    fn apply<'a>(
        &mut self,
        setup: &mut Setup<'a>,
        option: Opt<'a>,
        connection: &mut Connection<'a>,
    ) -> Result<()> {
        let args = &option.args;
        match option.name {
            "pods" if args[0].is("verified") => self.pods = Pods::Verified,
            "pods" if args[0].is("insecure") => self.pods = Pods::Insecure,
            "pods" => self.pods = Pods::Disabled,
            "fallthrough" => self.fallthrough = setup.fallthrough(&option),
            "ttl" => self.ttl = args[0].int().map_or(self.ttl, |ttl| ttl as u32),
            "namespaces" => self
                .namespaces
                .extend(args.iter().map(|word| word.text.clone())),
            "namespace_labels" => self.namespace_labels = Some(selector(setup, &option)?),
            "labels" => self.labels = Some(selector(setup, &option)?),
            "endpoint_pod_names" => self.endpoint_pod_names = true,
            "noendpoints" => self.no_endpoints = true,
            "ignore" => self.ignores_empty_services |= !args.is_empty(),
            "multicluster" => self.multicluster = setup.zones(args),
            "zonal" => self.zonal = true,
            "upstream" => self.read_upstream(setup, &option),
            "transfer" => self.transfer_to = transfer::read_option(setup, false)?.to,
            _ => {
                for word in args.iter() {
                    setup.handles_unknown(word);
                }
                connection.apply(setup, option)?;
            }
        }
        Ok(())
    }

    fn read_upstream(&mut self, setup: &mut Setup, option: &Opt) {
        self.has_upstream = true;
        for word in option.args.iter() {
            setup.handles_unknown(word);
        }
        self.own_upstream =
            (!option.args.is_empty() && !setup.has(&UPSTREAM_IS_SELF)).then(|| option.span());
        if self.own_upstream.is_some() {
            upstream::read(setup, &option.args, Targets::Plain);
        }
    }

    fn check_conflicts(&self, setup: &mut Setup) {
        for (one, other) in [("namespaces", "namespace_labels"), ("noendpoints", "zonal")] {
            let stanza = setup.stanza();
            let (Some(one), Some(other)) = (stanza.option(one), stanza.option(other)) else {
                continue;
            };
            let one = one.name.clone();
            let other = other.name.clone();
            let error = setup.error(
                &other,
                format!("`{other}` cannot be used together with `{one}`"),
            );
            setup.report(
                error
                    .label(one.span, format!("`{one}` is here"))
                    .help("remove one of the two"),
            );
        }
    }

    fn check_multicluster(&self, setup: &mut Setup) {
        for zone in self
            .multicluster
            .0
            .iter()
            .filter(|zone| self.zones.names().all(|own| own != zone.name))
        {
            let message = format!(
                "the multicluster zone `{}` is not one of the zones of `kubernetes`",
                zone.name
            );
            let error = Diagnostic::fatal(Code::PluginArguments, zone.span, message);
            setup.report(error.label(self.span, "add it here"));
        }
    }
}

fn selector(setup: &Setup, option: &Opt) -> Result<Selector> {
    let words: Vec<&str> = option.args.iter().map(|word| word.text.as_str()).collect();
    let span = option
        .args
        .iter()
        .map(|word| word.span)
        .reduce(Span::to)
        .unwrap_or(option.token.span);
    Selector::parse(&words.join(" "), span, setup.release).map_err(|why| {
        let mut error = setup.error(option.token, format!("`{}` has a bad selector: {why}", option.name));
        error.span = span;
        error.help("write tests such as `KEY=VALUE`, `KEY in (A, B)`, `KEY notin (A)` or `!KEY`, between commas")
    })
}
