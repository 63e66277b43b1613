mod batch;

use std::net::IpAddr;

use coreplan::query::Outage;
use coreplan::{Error, Project, Question};

use super::Status;
use crate::inputs::SettingsArgs;
use crate::output::{self, Format};
use crate::via::ViaArgs;

#[derive(clap::Args)]
pub struct Args {
    #[arg(required_unless_present_any = ["batch", "reverse"], conflicts_with_all = ["batch", "reverse"])]
    name: Option<String>,
    #[arg(value_name = "TYPE", default_value = "A")]
    record_type: String,
    /// A file, a folder to search, or - for standard input; repeatable [default: .]
    #[arg(short = 'f', long = "file", value_name = "PATH")]
    paths: Vec<String>,
    /// Ask each line of this file, or of - : `NAME TYPE`, or JSON. Lines with `at` meet one running server
    #[arg(long, value_name = "FILE")]
    batch: Option<String>,
    /// Ask for the PTR record of this address
    #[arg(short = 'x', value_name = "IP", conflicts_with = "batch")]
    reverse: Option<IpAddr>,
    /// Ask as a pod in this namespace does, along its search list
    #[arg(short, long, value_name = "NS", conflicts_with = "pod")]
    namespace: Option<String>,
    /// Ask as this pod does, with its address, dnsPolicy and dnsConfig
    #[arg(long, value_name = "NS/NAME")]
    pod: Option<String>,
    /// Print only the data of the answer's records
    #[arg(long, conflicts_with = "format")]
    short: bool,
    /// The address that the query comes from
    #[arg(long, value_name = "IP")]
    client: Option<IpAddr>,
    /// The listener to ask, if not that of --server: IP, IP:PORT or :PORT
    #[arg(long, value_name = "LISTENER")]
    to: Option<String>,
    /// Ask over TCP
    #[arg(long)]
    tcp: bool,
    /// Ask without EDNS, so that a reply over UDP holds 512 bytes at most
    #[arg(long)]
    no_edns: bool,
    /// That upstream fails: it drops (the default), refuses, takes no-tcp, or gives a code such as SERVFAIL
    #[arg(long, value_name = "ADDR[=STATE]")]
    outage: Vec<Outage>,
    /// [default: text, and json with --batch]
    #[arg(long)]
    format: Option<Format>,
    #[command(flatten)]
    settings: SettingsArgs,
    #[command(flatten)]
    via: ViaArgs,
}

pub fn run(args: Args) -> Result<Status, Error> {
    if args.batch.as_deref() == Some("-") && args.paths.iter().any(|path| path == "-") {
        return Err(
            Error::new("standard input cannot hold both the configuration and the batch")
                .with_help("put one in a file"),
        );
    }
    args.name
        .iter()
        .try_for_each(|name| refuse_slip(name, &args.record_type))?;
    let project = args.via.open(
        &args.settings,
        &args.paths,
        &args.settings.or_stock(&args.paths),
    )?;
    let project = project.during(&args.outage);
    if let Some(batch) = &args.batch {
        return batch::run(&args, &project, batch).map(|()| Status::Fine);
    }
    let named = || Question::new(args.name.as_deref().unwrap_or_default(), &args.record_type);
    let question = args
        .complete(args.reverse.map_or_else(named, Question::reverse))
        .as_meant()?;
    // A script that reads JSON or bare data expects one reply, so only text is given for several configurations.
    if args.format != Some(Format::Json) && !args.short && project.has_several_servers() {
        return print_each(&project, &question).map(|()| Status::Fine);
    }
    let answer = project.query(&question)?;
    if args.format == Some(Format::Json) {
        output::json(&answer)?;
    } else {
        output::text(&if args.short {
            answer.to_short_text()
        } else {
            answer.to_text(output::color())
        })?;
        output::assumptions(&answer.assumptions);
    }
    Ok(Status::Fine)
}

fn print_each(project: &Project, question: &Question) -> Result<(), Error> {
    let replies = project.query_each(question)?;
    let texts: Vec<String> = replies
        .iter()
        .map(|reply| {
            format!(
                "== {}\n{}",
                reply.configurations.join(", "),
                reply.answer.to_text(output::color())
            )
        })
        .collect();
    output::text(&texts.join("\n"))?;
    output::assumptions(replies.iter().flat_map(|reply| &reply.answer.assumptions));
    Ok(())
}

/// Refuses dig's `@SERVER`, which DNS would take for a name or a type.
fn refuse_slip(name: &str, record_type: &str) -> Result<(), Error> {
    for word in [name, record_type] {
        if let Some(server) = word.strip_prefix('@').filter(|server| !server.is_empty()) {
            let error = Error::new(format!("`{word}` names a server"));
            return Err(error.with_help(format!("write --to {server}")));
        }
    }
    Ok(())
}

impl Args {
    /// Flags stand for what the question leaves out.
    fn complete(&self, mut question: Question) -> Question {
        question.client = question.client.or(self.client);
        question.server = question.server.or_else(|| self.to.clone());
        question.tcp |= self.tcp;
        question.no_edns |= self.no_edns;
        if question.namespace.is_none() && question.pod.is_none() {
            (question.namespace, question.pod) = (self.namespace.clone(), self.pod.clone());
        }
        question
    }
}
