//! `tls`: the certificate of encrypted listeners.
//!
//! Models CoreDNS's `plugin/tls/tls.go`.

mod acme;
mod files;
mod pem;

use std::collections::BTreeSet;

use coreplan_syntax::{Diagnostic, Entry, Lookup, Need, Token, path};

use crate::plugin::{Plugin, Role};
use crate::release::since;
use crate::server::{Block, Servers};
use crate::setup::{Kind, Result, Setup};
use crate::spec::{MANY, NOTHING, OptionSpec, PluginSpec, Repeat, option};
use crate::zones::Transport;

pub use files::read_files;

pub const SPEC: PluginSpec = PluginSpec {
    summary: "Gives the block's encrypted listeners their certificate, from files or from an ACME authority.",
    usage: "[CERT KEY [CA]]",
    repeat: Repeat::Merged,
    options: OPTIONS,
    changes: CHANGES,
    ..PluginSpec::new("tls", NOTHING, setup)
};

const CLIENT_AUTH: Kind = Kind::OneOf(&[
    "nocert",
    "request",
    "require",
    "verify_if_given",
    "require_and_verify",
]);

#[rustfmt::skip]
const OPTIONS: &[OptionSpec] = &[
    option("client_auth", "nocert|request|require|verify_if_given|require_and_verify",
        "What is asked of a client's certificate; nothing by default.", NOTHING)
        .line(1..=1, &[CLIENT_AUTH]).life(since("1.5.1")),
    option("keylog", "FILE", "Write session secrets to this file, so that captured traffic can be decrypted.", NOTHING)
        .line(1..=1, &[Kind::Path]).life(since("1.14.3")),
    option("acme", "DOMAIN…", "Obtain and renew a certificate for these names, in place of CERT and KEY.", NOTHING)
        .line(1..=MANY, &[Kind::Word]).life(ACME.releases),
    option("email", "ADDRESS", "With `acme`, the account's contact.", NOTHING).line(1..=1, &[Kind::Word]).life(ACME.releases),
    option("ca", "URL", "With `acme`, the authority's directory; Let's Encrypt by default.", NOTHING)
        .line(1..=1, &[Kind::Word]).life(ACME.releases),
    option("storage", "FOLDER", "With `acme`, where certificates are kept; .coredns/acme by default.", NOTHING)
        .line(1..=1, &[Kind::Path]).life(ACME.releases),
    option("ca_root", "FILE", "With `acme`, further roots to trust when talking to the authority.", NOTHING)
        .line(1..=1, &[Kind::Path]).life(ACME.releases),
    option("resolver", "HOST:PORT", "With `acme`, the resolver that finds the authority.", NOTHING)
        .line(1..=1, &[Kind::Word]).life(ACME.releases),
];

/// The options that go with CERT and KEY. The others go without.
const FILE_OPTIONS: &[&str] = &["client_auth", "keylog"];

changes! {
    UNDER_ROOT: since("1.11.3") => "Relative paths in `tls` start at the block's `root`.";
    ACME: since("1.14.7"), with ["acme"] => "`tls` can obtain its certificate by ACME.";
    ONE_POLICY: since("1.15.0"), is spelling
        => "Blocks that share an encrypted listener are refused if their TLS settings conflict.";
}

#[derive(Debug)]
pub struct Tls {
    orders: Vec<acme::Order>,
}

impl Plugin for Tls {
    /// With ACME, it joins the chain to answer challenges while they last.
    fn role(&self) -> Role {
        if self.orders.is_empty() {
            Role::Setting
        } else {
            Role::Observer
        }
    }

    fn start(&self, block: &Block, servers: &Servers) -> Vec<Diagnostic> {
        fn orders(block: &Block) -> &[acme::Order] {
            block.plugin::<Tls>().map_or(&[], |tls| &tls.orders)
        }
        let is_last = || {
            servers.blocks[block.index + 1..]
                .iter()
                .all(|later| orders(later).is_empty())
        };
        let mut problems = Vec::from_iter(other_policy(block, servers));
        if !self.orders.is_empty() && is_last() {
            problems.extend(acme::conflicts(servers.blocks.iter().flat_map(orders)));
        }
        problems
    }
}

fn setup(setup: &mut Setup) -> Box<dyn Plugin> {
    let orders = setup.stanzas(|setup| {
        let has_arguments = setup.cursor.peek_arg().is_some_and(|word| !word.is("{"));
        if !has_arguments && setup.has(&ACME) {
            acme::read(setup).map(Some)
        } else {
            read(setup).map(|()| None)
        }
    });
    Box::new(Tls {
        orders: orders.into_iter().flatten().collect(),
    })
}

fn read(setup: &mut Setup) -> Result<()> {
    let files = setup.args(2..=3).map_err(|error| match setup.has(&ACME) {
        true => error,
        false => error.help(format!(
            "write `tls CERT KEY [CA]`; ACME {}",
            ACME.releases.absence(setup.release)
        )),
    })?;
    setup.options(|setup, option| match option.name {
        "keylog" => check_key_log(setup, option.args[0]),
        name if FILE_OPTIONS.contains(&name) => Ok(()),
        name => Err(setup.error(
            option.token,
            format!("`{name}` is for ACME, so it cannot go with CERT and KEY"),
        )),
    });
    read_files(setup, &files, setup.has(&UNDER_ROOT))
}

fn check_key_log(setup: &mut Setup, word: &Token) -> Result<()> {
    if word.unknown.is_some() || word.is("") {
        return Ok(());
    }
    let host = &setup.world.host;
    let file = setup.rooted(&word.text);
    let folder = path::parent(&file);
    // An empty folder elsewhere, such as /tmp, cannot be told from a missing one.
    let is_supplied = folder != host.working_directory()
        && path::below(host.working_directory(), folder).is_some();
    let why = match (host.read(&file), host.read(folder)) {
        (Lookup::Known(Entry::Directory), _) => "it is a folder".into(),
        (_, Lookup::Absent | Lookup::Known(Entry::File(_))) if is_supplied => {
            format!("there is no folder {folder}")
        }
        _ => {
            setup.assume(format!("CoreDNS can write to {file}"));
            return Ok(());
        }
    };
    Err(setup.error(word, format!("`keylog` cannot write to {file}: {why}")))
}

/// Notes another block on one of this block's encrypted ports whose `tls` is missing or written differently.
///
/// Which differences count as a conflict is not known, so this is never an error.
fn other_policy(block: &Block, servers: &Servers) -> Option<Diagnostic> {
    if !servers.release.has(&ONE_POLICY) {
        return None;
    }
    let words = |block: &Block| -> Vec<&str> {
        let stanzas = block
            .instance("tls")
            .into_iter()
            .flat_map(|tls| &tls.stanzas);
        let texts = stanzas.map(|stanza| servers.sources.slice(stanza.span));
        texts.flat_map(str::split_whitespace).collect()
    };
    let own = words(block);
    let encrypted = servers
        .listeners
        .iter()
        .filter(|listener| listener.transport != Transport::Dns);
    let members = encrypted.map(|listener| {
        let entries = listener.zones.values().flatten();
        entries
            .map(|(index, _)| *index)
            .collect::<BTreeSet<usize>>()
    });
    let neighbours = members
        .filter(|members| members.contains(&block.index))
        .flatten();
    let other = neighbours
        .map(|index| &servers.blocks[index])
        .find(|other| {
            let theirs = words(other);
            theirs != own && (theirs.is_empty() || other.index < block.index)
        })?;
    let need = Need::remote(
        "whether CoreDNS takes the TLS settings of two blocks on one port for a conflict",
    );
    let note = Diagnostic::unchecked(block.instance("tls")?.head(), &need);
    Some(
        note.label(other.head(), "this block has other settings")
            .help("give both blocks the same `tls`"),
    )
}
