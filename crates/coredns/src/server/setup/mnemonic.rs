//! Names of record types, classes and response codes, as each release knows them.

use coreplan_syntax::{Code, Token};

use super::{Result, Setup};
use crate::release::since;
use crate::suggest::nearest;

// These follow the version of the DNS library that each release was built with.
changes! {
    APL: since("1.6.7"), with ["APL"] => "APL is a record type.";
    SVCB: since("1.8.0"), with ["SVCB", "HTTPS"] => "SVCB and HTTPS are record types.";
    ZONEMD: since("1.8.4"), with ["ZONEMD"] => "ZONEMD is a record type.";
    AMTRELAY: since("1.11.0"), with ["AMTRELAY", "IPSECKEY"] => "AMTRELAY and IPSECKEY are record types.";
    NXNAME: since("1.11.4"), with ["NXNAME"] => "NXNAME is a record type.";
    RESINFO: since("1.12.1"), with ["RESINFO"] => "RESINFO is a record type.";
    DSOTYPENI: since("1.12.2"), with ["DSOTYPENI"] => "DSOTYPENI is a response code.";
}

impl Setup<'_> {
    /// The number that `word` has in one of the tables of [`crate::dns::codes`]. `what` names the table's kind.
    pub fn mnemonic(&self, word: &Token, what: &str, table: &[(&'static str, u16)]) -> Result<u16> {
        let Some((name, number)) = table.iter().find(|(name, _)| word.is(name)) else {
            let error = self.error(word, format!("`{word}` is not a {what}"));
            return Err(
                match nearest(&word.text, table.iter().map(|(name, _)| *name)) {
                    _ if word.is("}") => error
                        .code(Code::BlockStructure)
                        .help("put the `}` on a line of its own"),
                    Some(meant) if !word.is("{") => error
                        .help(format!("did you mean `{meant}`?"))
                        .suggest(meant),
                    _ => error,
                },
            );
        };
        let change = CHANGES.iter().find(|change| change.words.contains(name));
        change
            .map_or(Ok(()), |change| {
                self.require(change, word, &format!("the {what} `{name}`"))
            })
            .map(|()| *number)
    }
}
