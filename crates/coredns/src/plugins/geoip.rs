//! `geoip`: publishes where a client is, from a MaxMind database. The database's contents are not read.
//!
//! Models CoreDNS's `plugin/geoip/setup.go` and `geoip.go`.

use coreplan_syntax::{Code, Diagnostic, Lookup, Need};

use crate::plugin::{Plugin, Role};
use crate::release::since;
use crate::server::{Exchange, Halt, Request};
use crate::setup::{File, Kind, Result, Setup};
use crate::spec::{Input, PluginSpec, option};

pub const SPEC: PluginSpec = PluginSpec {
    summary: "Publishes the client's location or network operator as metadata, from a MaxMind database.",
    usage: "DBFILE",
    options: &[option(
        "edns-subnet",
        "",
        "Locate the query's EDNS client subnet, if it has one.",
        &[Input::Client],
    )
    .take(&[])
    .life(since("1.9.2"))],
    ..PluginSpec::new("geoip", &[Input::Client, Input::File], setup)
};

/// Every MaxMind database holds this near its end.
const MARKER: &str = "MaxMind.com";

#[derive(Debug, Default)]
pub struct GeoIp {
    pub database: String,
}

fn setup(setup: &mut Setup) -> Box<dyn Plugin> {
    Box::new(setup.stanzas(read).pop().unwrap_or_default())
}

fn read(setup: &mut Setup) -> Result<GeoIp> {
    let word = setup.arg("geoip", Kind::Path)?;
    if let Some(extra) = setup.cursor.args().first() {
        return Err(setup.error(
            extra,
            format!("`geoip` takes one database, so `{extra}` is one too many"),
        ));
    }
    setup.check_options();
    let database = setup.absolute(&word.text);
    if word.unknown.is_some() {
        setup.handles_unknown(word);
        return Ok(GeoIp { database });
    }
    match setup.read(&database, word.span) {
        Lookup::Unknown(need) => setup.unchecked(word.span, &need),
        Lookup::Known(File::Text(_, text)) if text.content.contains(MARKER) => {
            setup.unchecked(
                word.span,
                &Need::remote(format!("whether CoreDNS can use the database {database}")),
            );
        }
        Lookup::Known(_) => {
            setup.report(setup.error(word, format!("{database} is not a MaxMind database")))
        }
        Lookup::Absent => {
            setup.report(Diagnostic::fatal(
                Code::FileNotMounted,
                word.span,
                format!("{database} does not exist"),
            ));
        }
    }
    Ok(GeoIp { database })
}

impl Plugin for GeoIp {
    fn role(&self) -> Role {
        Role::Observer
    }

    fn metadata(
        &self,
        label: &str,
        _: &Exchange,
        _: &Request,
    ) -> std::result::Result<Option<String>, Halt> {
        match label.starts_with("geoip/") {
            true => Err(Halt::Unknown(Need::remote(format!(
                "`{label}` in {}",
                self.database
            )))),
            false => Ok(None),
        }
    }
}
