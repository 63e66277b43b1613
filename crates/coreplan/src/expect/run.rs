//! Runs one test on one configuration.

use std::cell::RefCell;

use coreplan_coredns::go::time_text;
use coreplan_coredns::server::session::explore;
use coreplan_sources::Error;

use super::case::{Case, placed};
use super::destination::Upstreams;
use super::judge;
use super::policy::{self, Proof};
use crate::query::{Answer, MAX_COURSES, Route};

const ONLY_NAMES: &str = "undecided: a whole zone cannot be tested with `steps`, `pod` or `namespace`; \
    write `\\*` to ask for the one name with a star";

#[derive(Default)]
pub(super) struct Judged {
    pub failures: Vec<String>,
    /// The first reply that fails, or else the last one.
    pub reply: Option<Answer>,
    /// The other replies, which count for coverage too.
    pub others: Vec<Answer>,
    pub proof: Option<Proof>,
}

impl Judged {
    pub fn failing(failure: String) -> Self {
        Self {
            failures: vec![failure],
            ..Self::default()
        }
    }
}

pub(super) fn run(case: &Case, route: Route, upstreams: &Upstreams) -> Result<Judged, Error> {
    if let Some(check) = case.checks.iter().find(|check| check.names.is_some())
        && let Some(names) = &check.names
    {
        if case.has_steps || check.test.is_from_pod() {
            return Ok(Judged::failing(ONLY_NAMES.into()));
        }
        return policy::prove(case, names, route, upstreams)
            .map_err(|error| placed(&check.place, &error));
    }
    let is_rehearsal = case.timeline.len() > 1 || !route.cluster.servers.world.outages.is_empty();
    if !is_rehearsal {
        return judge_all(
            case,
            upstreams,
            vec![route.answer(&case.checks[0].test.question())],
        );
    }
    // The test must hold whichever upstream chance picks.
    let courses = explore(MAX_COURSES, |dice| {
        let mut session = route.start(dice);
        if !case.has_steps {
            session.join_midway();
        }
        let session = RefCell::new(session);
        let answers = Route {
            session: Some(&session),
            ..route
        }
        .play(&case.timeline);
        (
            judge_all(case, upstreams, answers),
            session.into_inner().into_dice(),
        )
    });
    let followed = courses.all.len();
    let mut passing = None;
    let mut failing = None;
    let mut failing_share = 0.0;
    for course in courses.all {
        let judged = course.result?;
        if judged.failures.is_empty() {
            passing.get_or_insert(judged);
        } else {
            failing.get_or_insert(judged);
            failing_share += course.share;
        }
    }
    if let Some(mut judged) = failing {
        if passing.is_some() {
            let how_often = if courses.is_complete {
                format!("{:.0}% of the time", failing_share * 100.0)
            } else {
                "some of the time".into()
            };
            judged.failures.push(format!(
                "chance picks the upstream, and this fails {how_often}"
            ));
        }
        return Ok(judged);
    }
    let mut judged = passing.unwrap_or_default();
    if !courses.is_complete
        && let Some(reply) = &mut judged.reply
    {
        let assumption = format!(
            "`{}` holds beyond the {followed} courses of chance that were followed",
            case.title
        );
        reply.assumptions.push(assumption);
    }
    Ok(judged)
}

fn judge_all(
    case: &Case,
    upstreams: &Upstreams,
    answers: Vec<Result<Answer, Error>>,
) -> Result<Judged, Error> {
    let mut judged = Judged::default();
    for (check, answer) in case.checks.iter().zip(answers) {
        let answer = match answer {
            Ok(answer) => answer,
            Err(error) if error.is_refusal() => {
                return Ok(Judged::failing(error.message().into()));
            }
            Err(error) => return Err(placed(&check.place, &error)),
        };
        let had_failed = !judged.failures.is_empty();
        if check.test.expects_something() {
            let when = if case.has_steps {
                format!("at {}: ", time_text(check.at))
            } else {
                String::new()
            };
            let failures = judge::failures(&check.test, &answer, upstreams);
            judged.failures.extend(
                failures
                    .iter()
                    .map(|failure| format!("{when}{}", failure.text)),
            );
        }
        let other = if had_failed {
            Some(answer)
        } else {
            judged.reply.replace(answer)
        };
        judged.others.extend(other);
    }
    Ok(judged)
}
