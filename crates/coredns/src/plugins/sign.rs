//! `sign`: writes signed copies of zone files, for `file` or `auto` to serve.
//!
//! Models CoreDNS's `plugin/sign/setup.go` and `sign.go`.

use coreplan_syntax::{Code, Diagnostic};

use super::dnssec::keys;
use super::transfer;
use crate::dns::record;
use crate::plugin::{Plain, Plugin, Role};
use crate::release::since;
use crate::setup::{Kind, Result, Setup};
use crate::spec::{Input, Merge, NOTHING, OptionSpec, PluginSpec, Repeat, option};

pub const SPEC: PluginSpec = PluginSpec {
    summary: "Signs a zone file and writes the result to disk, for `file` or `auto` to serve.",
    usage: "FILE [ZONE…]",
    repeat: Repeat::Each(|args, _| transfer::zones_identity(args.get(1..).unwrap_or_default())),
    options: OPTIONS,
    changes: CHANGES,
    ..PluginSpec::new("sign", &[Input::File], setup)
};

#[rustfmt::skip]
const OPTIONS: &[OptionSpec] = &[
    option("key", "file KEY…", "The key-signing keys. A name stands for its `.key` and `.private` pair.", &[Input::File])
        .custom().merge(Merge::Keyed(2)),
    option("directory", "FOLDER", "Where `db.ZONE.signed` is written; /var/lib/coredns by default.", NOTHING)
        .line(1..=1, &[Kind::Path]),
];

changes! {
    ED25519_KEYS: since("1.6.5"), with ["key"] => "Ed25519 keys can be used.";
    GARBLED_NAMES_REFUSED: since("1.13.1") => "The zone file's name must be valid UTF-8.";
}

/// The zone-key and secure-entry-point flags.
const KEY_SIGNING: u16 = 0x101;

fn setup(setup: &mut Setup) -> Box<dyn Plugin> {
    setup.stanzas(read);
    Box::new(Plain(Role::Setting))
}

fn read(setup: &mut Setup) -> Result<()> {
    let file = setup.arg("sign", Kind::Path)?;
    if file.text.contains(char::REPLACEMENT_CHARACTER) && setup.has(&GARBLED_NAMES_REFUSED) {
        return Err(setup.error(file, "this name holds a character that is not valid UTF-8"));
    }
    let zones = setup.cursor.args();
    setup.zones(&zones);
    setup.options(|setup, option| match option.name {
        "key" => check_keys(setup),
        _ => Ok(()),
    });
    Ok(())
}

fn check_keys(setup: &mut Setup) -> Result<()> {
    let store = setup.arg("key", Kind::Word)?;
    let keys = match store.text.as_str() {
        "file" => keys::read_files(setup, &ED25519_KEYS)?,
        "directory" => {
            return Err(setup
                .error(store, "CoreDNS does not implement `key directory`")
                .help("use `key file`"));
        }
        // Any other word is skipped.
        _ => Vec::new(),
    };
    for key in keys {
        let flags = key
            .public
            .ok()
            .and_then(|public| Some(record::key_fields(&public.data)?.0));
        if let Some(flags) = flags.filter(|flags| flags & KEY_SIGNING != KEY_SIGNING) {
            let message =
                format!("`sign` needs a key-signing key, with flags 257, and this one has {flags}");
            return Err(Diagnostic::fatal(Code::PluginArguments, key.span, message));
        }
    }
    Ok(())
}
