use coreplan::Error;
use coreplan::render::Order;
use coreplan::text::printable;

use super::Status;
use crate::inputs::SettingsArgs;
use crate::output::{self, Format};
use crate::via::ViaArgs;

#[derive(clap::Args)]
pub struct Args {
    /// Files, folders to search, or - for standard input [default: the stock of --platform, or .]
    #[arg(value_name = "PATH")]
    paths: Vec<String>,
    /// The order of the plugins in each block
    #[arg(long, default_value = "written")]
    order: OrderArg,
    #[arg(long, default_value = "text")]
    format: Format,
    #[command(flatten)]
    settings: SettingsArgs,
    #[command(flatten)]
    via: ViaArgs,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum OrderArg {
    Written,
    Execution,
}

pub fn run(args: Args) -> Result<Status, Error> {
    let order = if args.order == OrderArg::Execution {
        Order::Execution
    } else {
        Order::Written
    };
    let all = args
        .via
        .open(
            &args.settings,
            &args.paths,
            &args.settings.or_stock(&args.paths),
        )?
        .render(order)?;
    if args.format == Format::Json {
        return output::json(&serde_json::json!({ "configurations": all })).map(|()| Status::Fine);
    }
    output::assumptions(all.iter().flat_map(|rendered| &rendered.assumptions));
    let title = |name: &str| {
        if all.len() > 1 {
            format!("# {}\n", printable(name))
        } else {
            String::new()
        }
    };
    let texts: Vec<String> = all
        .iter()
        .map(|rendered| title(&rendered.name) + &rendered.corefile)
        .collect();
    output::document(&texts.join("\n")).map(|()| Status::Fine)
}
