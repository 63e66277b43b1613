//! Runs expectations that are kept beside a configuration.

mod coverage;
mod judge;
mod suite;
mod text;

use std::sync::Arc;

use coreplan_analysis::Location;
use coreplan_sources::{Error, FileEntry, Files, Settings, Unreadable};
use coreplan_syntax::path;
use serde::Serialize;

use crate::query::{Answer, Route};
use coverage::Coverage;
use suite::Suite;

pub use coverage::Unreached;

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct TestReport {
    /// One for each test on each configuration.
    pub results: Vec<TestResult>,
    /// The user's server blocks and rules that no test reached.
    pub unreached: Vec<Unreached>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct TestResult {
    pub title: String,
    pub configuration: String,
    #[serde(flatten)]
    pub location: Location,
    /// Each expectation that does not hold. The test passes if there is none.
    pub failures: Vec<String>,
    /// `None` if CoreDNS would not start.
    pub reply: Option<Answer>,
}

impl TestReport {
    pub fn passes(&self) -> bool {
        self.results.iter().all(|result| result.failures.is_empty())
    }
}

/// Runs the test files among `paths`, and those in the folders among them.
///
/// Any other file in `paths` is the configuration under test, in place of those that the test files name.
pub fn test(
    files: Arc<dyn Files>,
    paths: &[String],
    settings: &Settings,
) -> Result<TestReport, Error> {
    let mut suites = Vec::new();
    let mut subjects = Vec::new();
    for named in paths.iter().map(|named| path::clean(named)) {
        if files.read(&named)? == Some(FileEntry::Folder) {
            suites.extend(
                files
                    .search(&named)
                    .into_iter()
                    .filter(|file| suite::has_its_name(file)),
            );
        } else if suite::has_its_name(&named) || suite::looks_like_one(&files.text(&named)?) {
            suites.push(named);
        } else {
            subjects.push(named);
        }
    }
    if suites.is_empty() {
        let folders = subjects.iter().map(|subject| path::parent(subject));
        let beside = folders.flat_map(|folder| {
            files
                .list(folder)
                .into_iter()
                .map(move |name| path::join(folder, &name))
        });
        suites.extend(beside.filter(|file| suite::has_its_name(file)));
    }
    suites.sort();
    suites.dedup();
    if suites.is_empty() {
        let help =
            "name a file of tests, or keep them in files whose names end in coreplan-test.yaml";
        return Err(
            Error::new(format!("there are no tests in {}", paths.join(", "))).with_help(help),
        );
    }
    let mut results = Vec::new();
    let mut coverage = Coverage::default();
    for file in &suites {
        let suite = Suite::read(&*files, file)?;
        let project = suite.open(&files, &subjects, settings)?;
        // Its tests would pass by not running.
        for unread in &project.found.unread {
            if let Unreadable::Invalid(diagnostic) = &unread.cause {
                return Err(diagnostic.clone().into());
            }
        }
        for route in Route::all(&project)? {
            let own = run(&suite, route)?;
            coverage.record(route, own.iter().filter_map(|result| result.reply.as_ref()));
            results.extend(own);
        }
    }
    Ok(TestReport {
        results,
        unreached: coverage.unreached(),
    })
}

fn run(suite: &Suite, route: Route) -> Result<Vec<TestResult>, Error> {
    let result = |(place, test): &(coreplan_sources::Place, suite::Test)| {
        let (failures, reply) = match route.answer(&test.question()) {
            Ok(answer) => (judge::failures(test, &answer), Some(answer)),
            Err(error) if error.is_refusal() => (vec![error.message().into()], None),
            Err(error) => return Err(Error::at(place, error)),
        };
        let title = test.title();
        let configuration = route.cluster.configuration.name.clone();
        Ok(TestResult {
            title,
            configuration,
            location: Location::new(place.clone()),
            failures,
            reply,
        })
    };
    suite.tests.iter().map(result).collect()
}
