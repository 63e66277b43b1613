//! The options that say how to reach the API server. Only the last of each counts.

use coreplan_syntax::{Lookup, Token};

use super::{HTTP_ENDPOINTS_ONLY, Kubernetes, NEEDS_API_AT_START, WAITS_FOR_API};
use crate::go;
use crate::plugins::tls;
use crate::setup::{File, Opt, Result, Setup, Value};

#[derive(Default)]
pub struct Connection<'a> {
    endpoint: Option<&'a Token>,
    tls: Vec<&'a Token>,
    kubeconfig: Vec<&'a Token>,
    startup_timeout: Option<&'a Token>,
}

impl<'a> Connection<'a> {
    pub fn apply(&mut self, setup: &Setup, option: Opt<'a>) -> Result<()> {
        let args = option.args;
        match option.name {
            "endpoint" => {
                self.endpoint = Some(args[0]).filter(|url| !url.text.is_empty());
                let is_other = |url: &&&Token| {
                    url.text
                        .split_once("://")
                        .is_some_and(|(scheme, _)| scheme != "http")
                };
                if let Some(url) = args.iter().find(is_other).filter(|_| args.len() > 1)
                    && setup.has(&HTTP_ENDPOINTS_ONLY)
                {
                    return Err(setup.error(
                        url,
                        "with several endpoints, this release takes only `http://`",
                    ));
                }
            }
            "tls" => self.tls = args,
            "kubeconfig" => self.kubeconfig = args,
            "startup_timeout" => self.startup_timeout = Some(args[0]),
            "apiserver_qps" if !is_rate(&args[0].text) => {
                let message = format!(
                    "`apiserver_qps` expects a number of at least 0, not `{}`",
                    args[0]
                );
                return Err(setup.error(args[0], message));
            }
            _ => {}
        }
        Ok(())
    }

    pub fn check(&self, setup: &mut Setup, settings: &mut Kubernetes) {
        settings.uses_service_account = self.endpoint.is_none() && self.kubeconfig.is_empty();
        let checked = match (self.kubeconfig.as_slice(), self.endpoint) {
            ([file, context @ ..], _) => check_kubeconfig(setup, file, context.first().copied()),
            ([], Some(url)) => self.check_endpoint(setup, url, settings),
            ([], None) => Ok(()),
        };
        if let Err(error) = checked {
            setup.report(error);
        }
        if let Some(word) = self
            .startup_timeout
            .filter(|word| word.duration().is_some_and(|wait| wait <= 0))
        {
            setup.report(setup.error(
                word,
                "`startup_timeout` must be above zero, or CoreDNS panics as it starts",
            ));
        }
    }

    fn check_endpoint(
        &self,
        setup: &mut Setup,
        url: &Token,
        settings: &mut Kubernetes,
    ) -> Result<()> {
        if url.unknown.is_some() {
            return Ok(());
        }
        if !is_server(&url.text) {
            return Err(setup.error(
                url,
                format!("`endpoint` expects a URL or HOST:PORT, not `{url}`"),
            ));
        }
        if url.text.to_lowercase().starts_with("https://") && !self.tls.is_empty() {
            return tls::read_files(setup, &self.tls, false);
        }
        for file in &self.tls {
            read(setup, file)?;
        }
        // Nothing that was supplied takes a client without credentials.
        settings.unreachable = setup.world.closed.then_some(url.span);
        if setup.world.closed && (setup.has(&NEEDS_API_AT_START) || setup.has(&WAITS_FOR_API)) {
            return Err(setup.error(
                url,
                format!("`{url}` cannot be reached, and this release needs it to start"),
            ));
        }
        Ok(())
    }
}

fn read(setup: &mut Setup, word: &Token) -> Result<Option<File>> {
    if word.unknown.is_some() || word.text.is_empty() {
        return Ok(None);
    }
    let path = setup.absolute(&word.text);
    match setup.read(&path, word.span) {
        Lookup::Known(file) => Ok(Some(file)),
        Lookup::Absent => Err(setup.error(word, format!("{path} does not exist"))),
        Lookup::Unknown(need) => {
            setup.unchecked(word.span, &need);
            Ok(None)
        }
    }
}

/// The file is not parsed: a context is missing only if no `name` in it has that value.
fn check_kubeconfig(setup: &mut Setup, file: &Token, context: Option<&Token>) -> Result<()> {
    let text = match read(setup, file)? {
        Some(File::Text(_, text)) => text,
        Some(File::Directory) => {
            return Err(setup.error(file, format!("`{file}` is a folder, not a kubeconfig file")));
        }
        None => return Ok(()),
    };
    let Some(context) = context.filter(|word| word.unknown.is_none() && !word.text.is_empty())
    else {
        return Ok(());
    };
    let is_punctuation = |character: char| character.is_whitespace() || "\"':".contains(character);
    let mut values = text
        .content
        .split("name")
        .skip(1)
        .map(|rest| rest.trim_start_matches(is_punctuation));
    let ends = |rest: &str| {
        rest.chars()
            .next()
            .is_none_or(|character| character.is_whitespace() || "\"',}".contains(character))
    };
    if context.text.contains("name")
        || values.any(|value| value.strip_prefix(context.text.as_str()).is_some_and(ends))
    {
        return Ok(());
    }
    Err(setup.error(
        context,
        format!("`{file}` has no context named `{context}`"),
    ))
}

/// A 32-bit float that is not negative. Go reads `inf` and `NaN`, but refuses a number that overflows.
fn is_rate(text: &str) -> bool {
    let overflows = |rate: f32| rate.is_infinite() && !text.to_lowercase().contains("inf");
    if let Some((digits, power)) = text
        .to_lowercase()
        .strip_prefix("0x")
        .and_then(|rest| rest.split_once('p'))
    {
        return u128::from_str_radix(&digits.replacen('.', "", 1), 16).is_ok()
            && power.parse::<i8>().is_ok();
    }
    text.parse::<f32>()
        .is_ok_and(|rate| (rate >= 0.0 || rate.is_nan()) && !overflows(rate))
}

/// A URL with a host, or a host and port with no path.
fn is_server(text: &str) -> bool {
    if go::url(text).is_ok_and(|url| !url.scheme.is_empty() && !url.host.is_empty()) {
        return true;
    }
    go::url(&format!("http://{text}")).is_ok_and(|url| matches!(url.path, "" | "/"))
}
