//! `cancel`: gives each query a deadline.

use std::time::Duration;

use crate::go;
use crate::plugin::{Plugin, Role};
use crate::setup::{Kind, Setup};
use crate::spec::{NOTHING, PluginSpec, Repeat};

pub const SPEC: PluginSpec = PluginSpec {
    summary: "Tells later plugins to give up on a query after this long; 5001ms by default.",
    usage: "[DURATION]",
    repeat: Repeat::Merged,
    ..PluginSpec::new("cancel", NOTHING, setup)
};

const DEFAULT_TIMEOUT: Duration = Duration::from_millis(5001);

/// It changes no reply itself. `forward` reads the timeout.
#[derive(Debug)]
pub struct Cancel {
    pub timeout: Duration,
}

impl Plugin for Cancel {
    fn role(&self) -> Role {
        Role::Observer
    }
}

fn setup(setup: &mut Setup) -> Box<dyn Plugin> {
    let mut timeouts = setup.stanzas(|setup| match setup.args(0..=1)?[..] {
        [timeout] => {
            setup.check("cancel", timeout, Kind::POSITIVE_DURATION)?;
            Ok(go::time(&timeout.text))
        }
        _ => Ok(None),
    });
    Box::new(Cancel {
        timeout: timeouts
            .drain(..)
            .flatten()
            .next_back()
            .unwrap_or(DEFAULT_TIMEOUT),
    })
}
