//! Hosts files in which one address has more names than a reply can hold.

use coreplan::Question;
use serde_json::json;

use crate::open;

#[test]
fn a_reverse_lookup_is_cut_where_coredns_cuts_it() {
    let hosts: String = (0..7_000).map(|n| format!("0.0.0.0 n{n}.lan\n")).collect();
    let files = [("Corefile", ". {\nhosts blocked\n}\n"), ("blocked", &hosts)];
    let project = open(&files, json!({"coredns": "1.14.7"}));
    let mut question = Question::new("0.0.0.0.in-addr.arpa", "PTR");
    question.tcp = true;
    let answer = project.query(&question).unwrap();
    // CoreDNS 1.14.7 gave dig this many records.
    assert_eq!((answer.answer.len(), answer.truncated), (3_329, true));
}
