//! Runs one test on one configuration.

use std::cell::RefCell;

use coreplan_coredns::go::time_text;
use coreplan_coredns::server::session::explore;
use coreplan_sources::Error;

use super::case::{Case, placed};
use super::judge;
use crate::query::{Answer, MAX_COURSES, Route};

#[derive(Default)]
pub(super) struct Verdict {
    pub failures: Vec<String>,
    /// The first reply that fails, or else the last one.
    pub reply: Option<Answer>,
    /// The other replies, which count for coverage too.
    pub others: Vec<Answer>,
}

pub(super) fn run(case: &Case, route: Route) -> Result<Verdict, Error> {
    let is_rehearsal = case.timeline.len() > 1 || !route.cluster.servers.world.outages.is_empty();
    if !is_rehearsal {
        return judge_all(case, vec![route.answer(&case.checks[0].test.question())]);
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
        (judge_all(case, answers), session.into_inner().into_dice())
    });
    let followed = courses.all.len();
    let mut passing = None;
    let mut failing = None;
    let mut failing_share = 0.0;
    for course in courses.all {
        let verdict = course.result?;
        if verdict.failures.is_empty() {
            passing.get_or_insert(verdict);
        } else {
            failing.get_or_insert(verdict);
            failing_share += course.share;
        }
    }
    if let Some(mut verdict) = failing {
        if passing.is_some() {
            let how_often = if courses.is_complete {
                format!("{:.0}% of the time", failing_share * 100.0)
            } else {
                "some of the time".into()
            };
            verdict.failures.push(format!(
                "chance picks the upstream, and this fails {how_often}"
            ));
        }
        return Ok(verdict);
    }
    let mut verdict = passing.unwrap_or_default();
    if !courses.is_complete
        && let Some(reply) = &mut verdict.reply
    {
        let assumption = format!(
            "`{}` holds beyond the {followed} courses of chance that were followed",
            case.title
        );
        reply.assumptions.push(assumption);
    }
    Ok(verdict)
}

fn judge_all(case: &Case, answers: Vec<Result<Answer, Error>>) -> Result<Verdict, Error> {
    let mut verdict = Verdict::default();
    for (check, answer) in case.checks.iter().zip(answers) {
        let answer = match answer {
            Ok(answer) => answer,
            Err(error) if error.is_refusal() => {
                return Ok(Verdict {
                    failures: vec![error.message().into()],
                    ..Verdict::default()
                });
            }
            Err(error) => return Err(placed(&check.place, &error)),
        };
        let had_failed = !verdict.failures.is_empty();
        if check.test.expects_something() {
            let when = if case.has_steps {
                format!("at {}: ", time_text(check.at))
            } else {
                String::new()
            };
            let failures = judge::failures(&check.test, &answer);
            verdict
                .failures
                .extend(failures.iter().map(|failure| format!("{when}{failure}")));
        }
        let other = if had_failed {
            Some(answer)
        } else {
            verdict.reply.replace(answer)
        };
        verdict.others.extend(other);
    }
    Ok(verdict)
}
