//! The form of `tls` that obtains its certificate by ACME. The authority is asked only after the start.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use coreplan_syntax::{Code, Diagnostic, Span, Token};

use super::{FILE_OPTIONS, files};
use crate::dns::name;
use crate::go;
use crate::setup::{Opt, Result, Setup};

const DEFAULT_AUTHORITY: &str = "https://acme-v02.api.letsencrypt.org/directory";

/// One request for a certificate.
#[derive(Debug)]
pub struct Order {
    span: Span,
    domains: BTreeSet<String>,
    settings: BTreeMap<&'static str, String>,
    is_known: bool,
}

pub fn read(setup: &mut Setup) -> Result<Order> {
    let settings = [
        ("ca", DEFAULT_AUTHORITY.into()),
        ("storage", setup.rooted(".coredns/acme")),
    ]
    .into();
    let mut order = Order {
        span: setup.span(),
        domains: BTreeSet::new(),
        settings,
        is_known: true,
    };
    let name = setup.cursor.current();
    let reported = setup.load.diagnostics.len();
    let mut has_domains = false;
    setup.options(|setup, option| {
        has_domains |= option.name == "acme";
        order.is_known &= option.args.iter().all(|word| word.unknown.is_none());
        read_option(setup, &option, &mut order)
    });
    if !has_domains && setup.load.diagnostics.len() == reported {
        return Err(setup.error(
            name,
            "`tls` needs CERT and KEY, or else a sub-block with `acme DOMAIN…`",
        ));
    }
    Ok(order)
}

fn read_option(setup: &mut Setup, option: &Opt, order: &mut Order) -> Result<()> {
    let name = option.name;
    let word = option.args[0];
    if FILE_OPTIONS.contains(&name) {
        return Err(setup.error(
            option.token,
            format!("`{name}` needs `tls CERT KEY`, and cannot go with ACME"),
        ));
    }
    setup.refuse_repeat(option)?;
    for word in option.args.iter() {
        setup.handles_unknown(word);
    }
    let expected = match name {
        "acme" => {
            order.domains = option
                .args
                .iter()
                .map(|word| domain(setup, word))
                .collect::<Result<_>>()?;
            return Ok(());
        }
        "ca_root" => files::read_authority(setup, word, true).map(|()| None)?,
        "ca" if !is_web_address(&word.text) => {
            Some("a URL that starts with `https://` or `http://`")
        }
        "resolver" if !word.is("") && !is_host_and_port(&word.text) => Some("`HOST:PORT`"),
        _ => None,
    };
    let is_path = matches!(name, "storage" | "ca_root");
    order.settings.insert(
        name,
        if is_path {
            setup.rooted(&word.text)
        } else {
            word.text.clone()
        },
    );
    expected.map_or(Ok(()), |what| {
        Err(setup.error(word, format!("`{name}` expects {what}, not `{word}`")))
    })
}

fn is_web_address(text: &str) -> bool {
    go::url(text).is_ok_and(|url| {
        matches!(&*url.scheme.to_lowercase(), "http" | "https") && !url.host.is_empty()
    })
}

fn is_host_and_port(text: &str) -> bool {
    let is_port = |port| go::int(port).is_some_and(|port| (1..=65535).contains(&port));
    go::split_host_port(text).is_some_and(|(host, port)| !host.is_empty() && is_port(port))
}

fn domain(setup: &Setup, word: &Token) -> Result<String> {
    let domain = word
        .text
        .strip_suffix('.')
        .unwrap_or(&word.text)
        .to_lowercase();
    let host = domain.strip_prefix("*.").unwrap_or(&domain);
    let is_label = |label: &str| {
        let is_reserved = label.get(2..4) == Some("--") && !label.starts_with("xn");
        let is_allowed = |c: char| c.is_ascii_alphanumeric() || c == '-' || !c.is_ascii();
        label.chars().all(is_allowed)
            && !label.starts_with('-')
            && !label.ends_with('-')
            && !is_reserved
    };
    let is_name = !host.is_empty()
        && host.split('.').all(is_label)
        && name::validate(host, setup.release).is_ok();
    match is_name && go::ip(host, setup.release).is_none() {
        true => Ok(domain),
        false => Err(setup.error(
            word,
            format!("`acme` expects a host name, which may start with `*.`, not `{word}`"),
        )),
    }
}

/// Two orders may share a domain only if they are the same in every way.
pub fn conflicts<'a>(orders: impl Iterator<Item = &'a Order>) -> Vec<Diagnostic> {
    let mut owners = HashMap::new();
    let conflict = |order: &'a Order| {
        order.domains.iter().find_map(|domain| {
            let owner: &Order = owners.entry(domain).or_insert(order);
            let differs = owner.span != order.span && owner.domains != order.domains
                || owner.settings != order.settings;
            differs.then(|| {
                let message = format!(
                    "a certificate for {domain} is ordered twice, with different names or options"
                );
                Diagnostic::fatal(Code::PluginArguments, order.span, message)
                    .label(owner.span, "first ordered here")
            })
        })
    };
    orders
        .filter(|order| order.is_known)
        .filter_map(conflict)
        .collect()
}
