//! `dnstap`: copies queries and replies to a collector. CoreDNS starts whether or not it can connect or listen.
//!
//! Models CoreDNS's `plugin/dnstap/setup.go` and `handler.go`.

use coreplan_syntax::Token;

use super::forward::upstream::{self, Targets};
use crate::go;
use crate::plugin::{Plain, Plugin, Role};
use crate::release::{since, until};
use crate::setup::{Kind, Result, Setup, Value};
use crate::spec::{MANY, NOTHING, OTHER, OptionSpec, PluginSpec, Repeat, Status, option};

pub const SPEC: PluginSpec = PluginSpec {
    summary: "Copies queries and replies to a dnstap collector.",
    usage: "[listen] SOCKET [full [BUFFER [QUEUE]]]",
    repeat: Repeat::Each(|args, _| {
        args.iter()
            .find(|word| **word != "listen")
            .copied()
            .unwrap_or_default()
            .into()
    }),
    repeat_before: Some((&SEVERAL, Repeat::FirstOnly)),
    options: OPTIONS,
    changes: CHANGES,
    ..PluginSpec::new("dnstap", NOTHING, setup)
};

#[rustfmt::skip]
const OPTIONS: &[OptionSpec] = &[
    option("identity", "NAME", "The server's name in messages; the host name by default.", NOTHING)
        .take(&[Kind::Word]).life(SUB_BLOCK.releases),
    option("version", "TEXT", "The server's version in messages.", NOTHING).take(&[Kind::Word]).life(SUB_BLOCK.releases),
    option("skipverify", "", "Do not verify the other side's certificate.", NOTHING).take(&[]).life(TLS.releases),
    option("extra", "FORMAT", "Text for each message's extra field, with placeholders as in `log`.", NOTHING)
        .take(&[Kind::Word]).life(since("1.11.1")),
    option("tls", "CERT KEY [CA]", "With `listen`, the listener's certificate.", NOTHING)
        .line(2..=MANY, &[Kind::Path]).life(LISTEN.releases),
    option(OTHER, "WORD", "Any other word is skipped.", NOTHING).take(&[]).status(Status::Ignored).life(until("1.14.3")),
];

changes! {
    HOST_NAMES: since("1.9.3") => "A `tcp://` collector may be a host name, and no longer gets port 53 by default.";
    SUB_BLOCK: since("1.9.4"), with ["{"] => "The sub-block of `dnstap` is read; before, it was skipped.";
    SEVERAL: since("1.10.1") => "Every `dnstap` in a block takes effect, not only the first.";
    TLS: since("1.11.0") => "A collector may be `tls://HOST:PORT`; before, that was taken for a socket's path.";
    SIZES: since("1.11.4") => "The third and fourth arguments of `dnstap` size its write buffer and its queue.";
    SIZES_CHECKED: since("1.13.0") => "The buffer of `dnstap` must be from 1 to 1024, and its queue from 1 to 4096.";
    LISTEN: since("1.14.4"), with ["listen"]
        => "`dnstap listen` waits for collectors to connect; before, `listen` was taken for a socket's path.";
}

const MESSAGES_PER_QUEUE_UNIT: i64 = 10_000;
/// Go refuses to make a channel of more pointers than this.
const LONGEST_QUEUE: i64 = 1 << 45;

fn setup(setup: &mut Setup) -> Box<dyn Plugin> {
    setup.stanzas(read);
    Box::new(Plain(Role::Observer))
}

fn read(setup: &mut Setup) -> Result<()> {
    if !setup.has(&SUB_BLOCK) && setup.cursor.peek_arg().is_some_and(|word| word.is("{")) {
        // The brace is taken for the socket's path.
        return Ok(());
    }
    let args = setup.args(1..=MANY)?;
    let listens = args[0].is("listen") && setup.has(&LISTEN);
    let [socket, rest @ ..] = &args[usize::from(listens)..] else {
        return Err(setup
            .error(args[0], "`dnstap listen` needs a socket to listen on")
            .help(setup.usage()));
    };
    check_socket(setup, socket)?;
    if let Err(error) = check_sizes(setup, rest.get(1..).unwrap_or_default()) {
        let too_early = setup
            .require(&LISTEN, socket, "`dnstap listen`")
            .err()
            .filter(|_| socket.is("listen"));
        return Err(too_early.unwrap_or(error));
    }
    setup.options(|setup, option| {
        match option.name == "tls" && !listens && args[0].unknown.is_none() {
            true => Err(setup
                .error(option.token, "`tls` is only for `dnstap listen`")
                .help("to connect, use `tls://`")),
            false => Ok(()),
        }
    });
    Ok(())
}

fn check_socket(setup: &mut Setup, socket: &Token) -> Result<()> {
    let address = match socket.text.split_once("://") {
        Some(("tcp", address)) => address,
        Some(("tls", address)) if setup.has(&TLS) => address,
        _ => return Ok(()),
    };
    if !setup.has(&HOST_NAMES) {
        upstream::read(setup, &[&socket.with_text(address)], Targets::Plain);
        return Ok(());
    }
    go::url(&socket.text)
        .map(drop)
        .map_err(|why| setup.error(socket, format!("`{socket}` is not a URL: {why}")))
}

fn check_sizes(setup: &Setup, sizes: &[&Token]) -> Result<()> {
    if setup.has(&SIZES_CHECKED) {
        let mut limited = sizes.iter().zip([1024, 4096]);
        return limited
            .try_for_each(|(word, most)| setup.check("dnstap", word, Kind::Int(1, most)));
    }
    let can_make =
        |units: i64| (0..LONGEST_QUEUE).contains(&units.wrapping_mul(MESSAGES_PER_QUEUE_UNIT));
    match sizes
        .get(1)
        .filter(|queue| setup.has(&SIZES) && !queue.int().is_none_or(can_make))
    {
        Some(queue) => Err(setup.error(
            queue,
            format!("`dnstap` panics, since no queue can have the size `{queue}`"),
        )),
        None => Ok(()),
    }
}
