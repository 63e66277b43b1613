//! Runs expectations that are kept beside a configuration.

mod case;
mod coverage;
mod destination;
mod judge;
mod policy;
mod run;
mod suite;
mod text;

use std::sync::Arc;

use coreplan_analysis::Location;
use coreplan_sources::{Error, FileEntry, Files, Settings, Unreadable, is_test_file};
use coreplan_syntax::path;
use serde::Serialize;

use crate::query::{Answer, Outage, Route, require_upstream};
use coverage::Coverage;
use destination::Upstreams;
use suite::Suite;

pub use coverage::Unreached;
pub use policy::{Circumstances, Proof, Verdict};

/// The result of `test`.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct TestReport {
    /// One for each test on each configuration.
    pub results: Vec<TestResult>,
    /// The user's server blocks and rules that no test reached.
    pub unreached: Vec<Unreached>,
}

/// The outcome of one test on one configuration.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct TestResult {
    /// The test's title, or else its question.
    pub title: String,
    /// The configuration's name.
    pub configuration: String,
    /// Where the test stands.
    #[serde(flatten)]
    pub location: Location,
    /// Each expectation that does not hold. The test passes if there is none.
    pub failures: Vec<String>,
    /// The reply, which for a timeline is the first that fails, or else the last. For a policy it is the
    /// counter-example. It is null if CoreDNS would not start, or if a policy has none.
    pub reply: Option<Answer>,
    /// What became of a policy. It is left out for a test of one name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proof: Option<Proof>,
}

impl TestReport {
    /// Whether every test passed.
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
    test_during(files, paths, settings, &[])
}

/// Like [`test`], while these upstreams fail.
pub fn test_during(
    files: Arc<dyn Files>,
    paths: &[String],
    settings: &Settings,
    outages: &[Outage],
) -> Result<TestReport, Error> {
    let mut suites = Vec::new();
    let mut subjects = Vec::new();
    for named in paths.iter().map(|named| path::clean(named)) {
        if files.read(&named)? == Some(FileEntry::Folder) {
            suites.extend(
                files
                    .search(&named)
                    .into_iter()
                    .filter(|file| is_test_file(file)),
            );
        } else if is_test_file(&named) || suite::looks_like_one(&files.text(&named)?) {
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
        suites.extend(beside.filter(|file| is_test_file(file)));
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
    let mut upstreams = Vec::new();
    for file in &suites {
        let suite = Suite::read(&*files, file)?;
        let project = suite.open(&files, &subjects, settings)?.during(outages);
        // Its tests would pass by not running.
        for unread in &project.found.unread {
            if let Unreadable::Invalid(diagnostic) = &unread.cause {
                return Err(diagnostic.clone().into());
            }
        }
        let routes = Route::all(&project)?;
        require_upstreams(&suite, &routes)?;
        for route in routes {
            upstreams.extend(route.upstreams().cloned());
            results.extend(run_suite(&suite, route, &mut coverage)?);
        }
    }
    for outage in outages {
        require_upstream(&outage.0.upstream, upstreams.iter())?;
    }
    Ok(TestReport {
        results,
        unreached: coverage.unreached(),
    })
}

/// Refuses a test that names something which is no upstream, unless a configuration fails its tests by not starting.
fn require_upstreams(suite: &Suite, routes: &[Route]) -> Result<(), Error> {
    if !routes.iter().all(|route| route.cluster.may_start()) {
        return Ok(());
    }
    let known = Vec::from_iter(routes.iter().map(|route| Upstreams::of(*route)));
    for (place, value) in suite.cases.iter().flat_map(|case| &case.destinations) {
        if !known.iter().any(|upstreams| upstreams.understands(value)) {
            let error = Error::at(
                place,
                format!("`{value}` is no address, network or class of upstream"),
            );
            return Err(error.with_help("write IP, IP:PORT, a network such as 10.0.0.0/8, public, private, or \"*\" for any"));
        }
    }
    for (place, name) in suite.cases.iter().flat_map(|case| &case.upstreams) {
        let upstreams = routes.iter().flat_map(|route| route.upstreams());
        require_upstream(name, upstreams).map_err(|error| case::placed(place, &error))?;
    }
    Ok(())
}

fn run_suite(
    suite: &Suite,
    route: Route,
    coverage: &mut Coverage,
) -> Result<Vec<TestResult>, Error> {
    let mut results = Vec::new();
    let mut others = Vec::new();
    let upstreams = Upstreams::of(route);
    for case in &suite.cases {
        let judged = run::run(case, route, &upstreams)?;
        others.extend(judged.others);
        results.push(TestResult {
            title: case.title.clone(),
            configuration: route.cluster.configuration.name.clone(),
            location: Location::new(case.place.clone()),
            failures: judged.failures,
            reply: judged.reply,
            proof: judged.proof,
        });
    }
    coverage.record(
        route,
        results
            .iter()
            .flat_map(|result| &result.reply)
            .chain(&others),
    );
    Ok(results)
}
