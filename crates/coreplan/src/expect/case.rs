//! One test of a file: a question with what is expected of its reply, or a timeline of such questions.

use std::net::IpAddr;
use std::time::Duration;

use coreplan_analysis::Question;
use coreplan_coredns::dns::name;
use coreplan_coredns::go;
use coreplan_coredns::world::UpstreamName;
use coreplan_sources::{Error, Node, Place};
use ipnet::IpNet;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;
use serde_path_to_error::Segment;

use crate::query::{Event, Happening, Outage, Timed, is_event, parse_time};

/// One value stands for a list of one.
#[derive(Debug, Deserialize)]
#[serde(untagged, expecting = "expected a string or a list of strings")]
pub(super) enum Words {
    One(String),
    Many(Vec<String>),
}

impl Words {
    pub fn all(&self) -> &[String] {
        match self {
            Self::One(word) => std::slice::from_ref(word),
            Self::Many(words) => words,
        }
    }
}

/// A question, and what is expected of its reply.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Test {
    title: Option<String>,
    name: String,
    #[serde(rename = "type")]
    pub record_type: Option<String>,
    except: Option<Words>,
    pub client: Option<Clients>,
    pub server: Option<String>,
    namespace: Option<String>,
    pod: Option<String>,
    pub answer: Option<Words>,
    pub rcode: Option<String>,
    pub answered_by: Option<String>,
    pub forwarded_to: Option<Words>,
    pub never_forwarded_to: Option<Words>,
    pub within: Option<Limit>,
    outage: Option<Words>,
}

/// An address, or a network.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Clients(pub IpNet);

impl TryFrom<String> for Clients {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let network = text
            .parse::<IpAddr>()
            .map(IpNet::from)
            .or_else(|_| text.parse());
        network
            .map(Self)
            .map_err(|_| format!("`{text}` is neither an address nor a network"))
    }
}

/// The names that a policy is about. The zones are in lower case, with a final dot.
pub(super) struct Names {
    pub zone: String,
    pub except: Vec<String>,
}

/// A time such as `2s` or `500ms`.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "Value")]
pub(super) struct Limit(pub Duration);

impl TryFrom<Value> for Limit {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        value
            .as_str()
            .and_then(go::time)
            .map(Self)
            .ok_or("expected a time with its unit, such as 2s or 500ms")
    }
}

impl Test {
    pub fn question(&self) -> Question {
        let mut question = Question::new(&self.name, self.record_type.as_deref().unwrap_or("A"));
        question.client = self.client.map(|clients| clients.0.addr());
        question.server = self.server.clone();
        question.namespace = self.namespace.clone();
        question.pod = self.pod.clone();
        question
    }

    /// The zone as it is written, if the name is `*` or starts with `*.`.
    pub fn zone(&self) -> Option<&str> {
        match self.name.as_str() {
            "*" | "*." => Some("."),
            name => name.strip_prefix("*."),
        }
    }

    /// The names that it is about, if that is a whole zone.
    fn names(&self, node: &Node) -> Result<Option<Names>, Error> {
        let refusal = |key: &str, text: &str| Error::at(&key_place(node, key), text);
        let Some(written) = self.zone() else {
            let is_network = self
                .client
                .is_some_and(|clients| clients.0.prefix_len() < clients.0.max_prefix_len());
            let help = "to test a whole zone, write `name: \"*.ZONE\"`";
            return match &self.except {
                Some(_) => Err(
                    refusal("except", "`except` needs a zone, and this is one name")
                        .with_help(help),
                ),
                None if is_network => {
                    Err(refusal("client", "one name is asked from one address").with_help(help))
                }
                None => Ok(None),
            };
        };
        let parse = |key: &str, text: &str| {
            let bare = text.strip_prefix("*.").unwrap_or(text);
            let is_plain = !bare.is_empty()
                && bare
                    .bytes()
                    .all(|byte| byte.is_ascii_alphanumeric() || b"-_./".contains(&byte));
            let zone = name::parse(bare)
                .filter(|_| is_plain)
                .map(|parsed| name::key(&parsed));
            zone.ok_or_else(|| refusal(key, &format!("`{text}` is not a zone")))
        };
        let zone = parse("name", written)?;
        let mut except = Vec::new();
        for text in self.except.iter().flat_map(Words::all) {
            let left_out = parse("except", text)?;
            if left_out == zone || !name::is_in(&left_out, &zone) {
                return Err(refusal(
                    "except",
                    &format!("`{text}` is not a zone below {written}"),
                ));
            }
            except.push(left_out);
        }
        Ok(Some(Names { zone, except }))
    }

    /// Whether it is asked along a pod's search list.
    pub fn is_from_pod(&self) -> bool {
        self.pod.is_some() || self.namespace.is_some()
    }

    fn title(&self) -> String {
        if self.zone().is_some() {
            let mut title = self.name.clone();
            title.extend(self.record_type.iter().map(|kind| format!(" {kind}")));
            title.extend(
                self.except
                    .iter()
                    .map(|zones| format!(" except {}", zones.all().join(", "))),
            );
            return title;
        }
        let title = format!("{} {}", self.name, self.question().record_type);
        match self.pod.as_ref().or(self.namespace.as_ref()) {
            Some(client) => format!("{title} from {client}"),
            None => title,
        }
    }

    pub fn expects_something(&self) -> bool {
        let lists = [&self.answer, &self.forwarded_to, &self.never_forwarded_to];
        self.rcode.is_some()
            || self.answered_by.is_some()
            || self.within.is_some()
            || lists.iter().any(|list| list.is_some())
    }
}

/// A test that is a timeline. Its steps are read one by one, so that each has its place.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Timeline {
    title: Option<String>,
    outage: Option<Words>,
    #[serde(rename = "steps")]
    _steps: Vec<IgnoredAny>,
}

/// A question of a test, with its time and its place in the file.
pub(super) struct Check {
    pub at: Duration,
    pub place: Place,
    pub test: Test,
    /// The names that it is about, if it is a policy.
    pub names: Option<Names>,
}

pub(super) struct Case {
    pub place: Place,
    pub title: String,
    /// Whether it was written with `steps`.
    pub has_steps: bool,
    /// All that happens, outages first.
    pub timeline: Vec<Timed>,
    /// One for each question of the timeline.
    pub checks: Vec<Check>,
    /// Those that hold from the start.
    pub outages: Vec<Outage>,
    /// The values of `forwarded_to` and `never_forwarded_to`.
    pub destinations: Vec<(Place, String)>,
    /// The upstreams that its outages and events name.
    pub upstreams: Vec<(Place, UpstreamName)>,
}

impl Case {
    pub fn read(node: &Node) -> Result<Self, Error> {
        let mut case = Self {
            place: node.place(),
            title: String::new(),
            has_steps: node.get("steps").is_some(),
            timeline: Vec::new(),
            checks: Vec::new(),
            outages: Vec::new(),
            destinations: Vec::new(),
            upstreams: Vec::new(),
        };
        let title;
        let outages;
        if case.has_steps {
            let timeline: Timeline = decode(node, &[])?;
            title = timeline.title;
            outages = case.add_outages(timeline.outage, node)?;
            for step in node.items_at("steps") {
                case.read_step(step)?;
            }
        } else {
            let mut test: Test = decode(node, &[])?;
            title = test.title.take();
            outages = case.add_outages(test.outage.take(), node)?;
            case.add_check(Duration::ZERO, test, node)?;
        }
        let Some(check) = case
            .checks
            .iter()
            .find(|check| check.test.expects_something())
        else {
            return Err(
                Error::at(&node.place(), "this test expects nothing").with_help(
                    "add answer, rcode, answered_by, forwarded_to, never_forwarded_to or within",
                ),
            );
        };
        case.title = title.unwrap_or_else(|| match outages[..] {
            [] => check.test.title(),
            _ => format!(
                "{} during an outage of {}",
                check.test.title(),
                outages.join(" and ")
            ),
        });
        Ok(case)
    }

    /// Adds the outages that hold from the start, and returns them as they were written.
    fn add_outages(&mut self, written: Option<Words>, node: &Node) -> Result<Vec<String>, Error> {
        let written = written
            .map(|words| words.all().to_vec())
            .unwrap_or_default();
        for text in &written {
            let place = key_place(node, "outage");
            let outage: Outage = text.parse().map_err(|error| placed(&place, &error))?;
            self.outages.push(outage.clone());
            self.add_event(Duration::ZERO, outage.into(), place);
        }
        Ok(written)
    }

    fn read_step(&mut self, node: &Node) -> Result<(), Error> {
        let fields = node.to_json();
        let at = parse_time(fields["at"].as_f64())
            .map_err(|error| placed(&key_place(node, "at"), &error))?;
        if fields.as_object().is_some_and(is_event) {
            self.add_event(at, decode(node, &["at"])?, node.place());
        } else {
            let test: Test = decode(node, &["at"])?;
            if test.title.is_some() || test.outage.is_some() {
                return Err(Error::at(
                    &node.place(),
                    "`title` and `outage` belong to the whole test, not to a step",
                )
                .with_help("to fail an upstream later, add a step with `upstream` and `state`"));
            }
            self.add_check(at, test, node)?;
        }
        Ok(())
    }

    fn add_event(&mut self, at: Duration, event: Event, place: Place) {
        self.upstreams
            .extend(event.upstream().map(|name| (place, name.clone())));
        self.timeline.push(Timed {
            at,
            what: Happening::Event(event),
        });
    }

    fn add_check(&mut self, at: Duration, test: Test, node: &Node) -> Result<(), Error> {
        for (key, values) in [
            ("forwarded_to", &test.forwarded_to),
            ("never_forwarded_to", &test.never_forwarded_to),
        ] {
            let values = values.iter().flat_map(Words::all);
            self.destinations
                .extend(values.map(|value| (key_place(node, key), value.clone())));
        }
        self.timeline.push(Timed {
            at,
            what: Happening::Question(test.question()),
        });
        let names = test.names(node)?;
        self.checks.push(Check {
            at,
            place: node.place(),
            test,
            names,
        });
        Ok(())
    }
}

/// The same error at a place in the file of tests.
pub(super) fn placed(place: &Place, error: &Error) -> Error {
    error
        .help()
        .into_iter()
        .fold(Error::at(place, error.message()), Error::with_help)
}

/// The place of the key, or of the whole mapping if it has no such key.
fn key_place(node: &Node, key: &str) -> Place {
    node.entry(key).map_or(node, |(key, _)| key).place()
}

/// Reads a mapping without the keys that are read elsewhere. A complaint about a key is placed at that key.
pub(super) fn decode<T: DeserializeOwned>(
    node: &Node,
    read_elsewhere: &[&str],
) -> Result<T, Error> {
    let mut fields = node.to_json();
    if let Some(fields) = fields.as_object_mut() {
        fields.retain(|key, _| !read_elsewhere.contains(&key.as_str()));
    }
    serde_path_to_error::deserialize(fields).map_err(|error| {
        let place = match error.path().iter().next() {
            Some(Segment::Map { key }) => key_place(node, key),
            _ => node.place(),
        };
        Error::at(&place, error.inner())
    })
}
