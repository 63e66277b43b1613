//! The class `Session`: a running server on a simulated clock.

use std::time::Duration;

use coreplan::Error;
use coreplan::query::Timed;
use wasm_bindgen::prelude::*;

use crate::js::{Returned, given, returned, thrown};
use crate::project::Project;

/// A running server: a clock, what its plugins remember, and its upstreams. Nothing sleeps.
#[wasm_bindgen]
pub struct Session(coreplan::query::Session);

#[wasm_bindgen]
impl Session {
    /// Starts the server that `project.query` would ask. It is refused if CoreDNS would not start.
    #[wasm_bindgen(constructor)]
    pub fn new(project: &Project) -> Result<Session, JsValue> {
        project.inner.session().map(Self).map_err(thrown)
    }

    /// The seconds since the server started.
    pub fn now(&self) -> f64 {
        self.0.now().as_secs_f64()
    }

    /// Lets so many seconds pass.
    pub fn advance(&mut self, seconds: f64) -> Result<(), JsValue> {
        let time = Duration::try_from_secs_f64(seconds).map_err(|_| {
            thrown(Error::new(
                "`seconds` must be a number that is not negative",
            ))
        })?;
        self.0.advance(time);
        Ok(())
    }

    /// Makes the event happen now.
    pub fn apply(
        &mut self,
        #[wasm_bindgen(unchecked_param_type = "T.Event")] event: JsValue,
    ) -> Result<(), JsValue> {
        self.0.apply(&given("event", &event)?);
        Ok(())
    }

    /// Asks now, and lets the clock run until the reply comes.
    #[wasm_bindgen(unchecked_return_type = "T.Answer")]
    pub fn ask(
        &mut self,
        #[wasm_bindgen(unchecked_param_type = "T.Question")] question: JsValue,
    ) -> Returned {
        returned(self.0.ask(&given("question", &question)?))
    }

    /// Makes each step happen at its time, and gives the reply to each question.
    #[wasm_bindgen(unchecked_return_type = "T.Answer[]")]
    pub fn play(
        &mut self,
        #[wasm_bindgen(unchecked_param_type = "readonly T.Timed[]")] steps: JsValue,
    ) -> Returned {
        let steps: Vec<Timed> = given("steps", &steps)?;
        returned(
            self.0
                .play(&steps)
                .into_iter()
                .collect::<Result<Vec<_>, _>>(),
        )
    }
}
