//! The commits of a pull request.

use std::path::Path;

use coreplan::Error;

use crate::git::output;
use crate::inputs;

/// The last commit that `reference` shares with HEAD.
pub fn merge_base(top: &Path, reference: &str) -> Result<String, Error> {
    let is_shallow =
        output(top, &["rev-parse", "--is-shallow-repository"])?.as_deref() == Some("true");
    let failure = |message: String, help: &str| {
        if is_shallow {
            let help = "fetch the history with `git fetch --unshallow`, or set `fetch-depth: 0` on actions/checkout";
            return Error::new(format!("{message} in this shallow clone")).with_help(help);
        }
        Error::new(message).with_help(help)
    };
    let commit = format!("{reference}^{{commit}}");
    let commit = output(
        top,
        &[
            "rev-parse",
            "--verify",
            "--quiet",
            "--end-of-options",
            &commit,
        ],
    )?;
    let help = "name a branch, a tag or a commit; a remote's branch is called origin/NAME, and must be fetched first";
    let commit =
        commit.ok_or_else(|| failure(format!("git knows no commit `{reference}`"), help))?;
    let base = output(top, &["merge-base", "--end-of-options", &commit, "HEAD"])?;
    base.ok_or_else(|| {
        failure(
            format!("`{reference}` and HEAD share no commit"),
            "name the branch that this one left",
        )
    })
}

/// The values of the `DNS-Expect` trailers of the commits after `base`.
pub fn declared(top: &Path, base: &str) -> Result<Vec<String>, Error> {
    let format = "--format=%(trailers:key=DNS-Expect,valueonly,unfold)";
    let log = output(
        top,
        &["log", "--reverse", format, &format!("{base}..HEAD"), "--"],
    )?
    .unwrap_or_default();
    let values = log.lines().map(str::trim).flat_map(inputs::declarations);
    Ok(values.filter(|value| !value.is_empty()).collect())
}
