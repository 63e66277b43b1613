//! The setup that `quic`, `https`, `https3` and `grpc_server` share: a sub-block of numbers, each given once.

use crate::plugin::{Plain, Plugin, Role};
use crate::setup::Setup;

pub fn setup(setup: &mut Setup) -> Box<dyn Plugin> {
    setup.stanzas(|setup| {
        setup.args(0..=0)?;
        setup.options(|setup, option| setup.refuse_repeat(&option));
        Ok(())
    });
    Box::new(Plain(Role::Setting))
}
