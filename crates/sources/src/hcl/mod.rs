//! Terraform and Nomad files, evaluated into [`Node`]s. No other module knows the parser.
//!
//! A block becomes a map, in which nested blocks of one type are a list, as in a Terraform plan.
//!
//! The parser is `hcl-edit`. The evaluator of its sister crate `hcl-rs` is not used, because its
//! values have no positions and cannot be unknown: one reference to a provider's result would fail
//! a whole Corefile, and no finding could point into the user's file.

mod basis;
mod blocks;
mod datum;
mod evaluate;
mod functions;
mod module;
mod operators;
mod references;
mod run;
mod string;
mod template;
mod types;

use hcl_edit::structure::Body;

use crate::document::Node;
use crate::error::Error;
use crate::text::Located;

pub(crate) use module::{Declaration, Module, Modules, Values, is_module_file};
pub(crate) use run::{Instance, Run};
pub(crate) use string::quoted;

/// The parser's tree can be two hundred times as large.
const LARGEST_TEXT: usize = 2 << 20;

/// Whether `node` is written in HCL itself, and not in a string of it or in another file.
pub(crate) fn is_hcl(node: &Node) -> bool {
    node.source.pieces().is_empty() && has_its_name(node.source.name())
}

pub(crate) fn has_its_name(file: &str) -> bool {
    [".tf", ".tofu", ".tfvars", ".nomad", ".hcl"]
        .iter()
        .any(|suffix| file.to_lowercase().ends_with(suffix))
}

fn parse(source: &Located) -> Result<Body, Error> {
    if source.content().len() > LARGEST_TEXT {
        return Err(Error::past_limit(
            &source.first_line(),
            format!("this HCL is larger than {} MiB", LARGEST_TEXT >> 20),
        ));
    }
    // Spaces in place of a byte-order mark keep the offsets.
    let content = source
        .content()
        .strip_prefix('\u{feff}')
        .map(|rest| format!("   {rest}"));
    hcl_edit::parser::parse_body(content.as_deref().unwrap_or(source.content())).map_err(|error| {
        let at = source
            .content()
            .floor_char_boundary(error.location().offset());
        Error::at(
            &source.place(at..at),
            format!("invalid HCL: {}", error.message()),
        )
        .with_help("check the brackets and quotes at and above this line")
    })
}
