//! `bind`: the addresses that a block listens on.
//!
//! Models CoreDNS's `plugin/bind/setup.go` and `bind.go`.

use std::collections::HashSet;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use coreplan_syntax::{Code, Diagnostic, Need, Token};

use crate::go;
use crate::plugin::{Plain, Plugin, Role};
use crate::release::since;
use crate::server::Bind;
use crate::setup::{Kind, Result, Setup};
use crate::spec::{Input, MANY, PluginSpec, Repeat, option};

pub const SPEC: PluginSpec = PluginSpec {
    summary: "Makes the block listen on these addresses only.",
    usage: "ADDRESS|INTERFACE…",
    repeat: Repeat::Merged,
    options: &[option(
        "except",
        "ADDRESS|INTERFACE…",
        "Leave out these addresses, compared as written.",
        &[Input::Client],
    )
    .line(1..=MANY, &[Kind::Word])
    .life(since("1.8.4"))],
    changes: CHANGES,
    ..PluginSpec::new("bind", &[Input::Client], setup)
};

changes! {
    INTERFACES: since("1.8.4"), is spelling => "`bind` takes the names of interfaces, and a sub-block.";
}

const LONGEST_INTERFACE_NAME: usize = 15;

fn setup(setup: &mut Setup) -> Box<dyn Plugin> {
    let errors = setup.load.diagnostics.len();
    let binds: Vec<Bind> = setup.stanzas(read).into_iter().flatten().collect();
    setup.block.is_unreachable = binds.is_empty() && setup.load.diagnostics.len() == errors;
    for bind in binds.iter().filter(|bind| {
        bind.address
            .is_some_and(|address| !setup.world.can_bind(address))
    }) {
        let message = format!(
            "CoreDNS cannot listen on {}, which is not an address of the pod",
            bind.text
        );
        setup.report(Diagnostic::fatal(Code::PluginArguments, bind.span, message));
    }
    setup.block.binds = binds;
    Box::new(Plain(Role::Setting))
}

fn read(setup: &mut Setup) -> Result<Vec<Bind>> {
    let words = setup.args(1..=MANY)?;
    let mut except = Vec::new();
    if let Some(brace) = setup.cursor.peek_arg() {
        setup.require(&INTERFACES, brace, "the sub-block of `bind`")?;
    }
    setup.options(|_, option| {
        except = option.args;
        Ok(())
    });
    let mut binds = resolve_all(setup, &words);
    let except: HashSet<String> = resolve_all(setup, &except)
        .into_iter()
        .map(|bind| bind.text)
        .collect();
    binds.retain(|bind| !except.contains(&bind.text));
    Ok(binds)
}

fn resolve_all(setup: &mut Setup, words: &[&Token]) -> Vec<Bind> {
    let mut binds = Vec::new();
    for word in words {
        match resolve(setup, word) {
            Ok(found) => binds.extend(found),
            Err(error) => setup.report(error),
        }
    }
    binds
}

fn resolve(setup: &mut Setup, word: &Token) -> Result<Vec<Bind>> {
    let written = |address| {
        Ok(vec![Bind {
            text: word.text.clone(),
            address,
            span: word.span,
        }])
    };
    let found = |address: IpAddr| Bind {
        text: address.to_string(),
        address: Some(address),
        span: word.span,
    };
    let address = go::ip(&word.text, setup.release);
    if address.is_some() || word.unknown.is_some() {
        return written(address);
    }
    let is_name = word.text.len() <= LONGEST_INTERFACE_NAME
        && word.text.contains(|c: char| c.is_ascii_alphabetic())
        && !word.text.contains(['/', ':', ' ']);
    if !is_name || setup.world.closed && !word.is("lo") && !word.is("eth0") {
        let error = setup.error(
            word,
            format!("`{word}` is neither an IP address nor an interface of the pod"),
        );
        let has_port = go::split_host_port(&word.text).is_some();
        return Err(if has_port {
            error.help("the port belongs after the block's zone, as in `.:53`")
        } else {
            error
        });
    }
    setup.require(&INTERFACES, word, "an interface's name in `bind`")?;
    match setup.world.address {
        _ if word.is("lo") => Ok(vec![
            found(Ipv4Addr::LOCALHOST.into()),
            found(Ipv6Addr::LOCALHOST.into()),
        ]),
        Some(address) if setup.world.closed => Ok(vec![found(address)]),
        None if setup.world.closed => written(None),
        _ => {
            setup.unchecked(
                word.span,
                &Need::remote(format!("whether the pod has an interface `{word}`")),
            );
            written(None)
        }
    }
}
