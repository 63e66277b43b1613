//! The automata, compared with the `regex` crate on every short name.

use coreplan_analysis::sets::{Agreement, Budget, NO_MATCH, Partition, agreement};
use coreplan_coredns::Release;
use coreplan_coredns::go::regex::Pattern;
use coreplan_coredns::mapping::{Mapping, Match};

use super::{draw, every_name, generate};

fn mapping(kind: &str, from: &str, to: &str) -> Mapping {
    let text = format!("{from}.");
    let from = match kind {
        "exact" => Match::Exact(text),
        "prefix" => Match::Prefix(text),
        "suffix" => Match::Suffix(text),
        "substring" => Match::Substring(text),
        _ => Match::Regex(Pattern::new(from, Release::newest()).unwrap(), from.into()),
    };
    Mapping {
        from,
        to: format!("{to}."),
        from_span: Default::default(),
        to_span: Default::default(),
    }
}

#[test]
fn a_name_is_in_the_class_of_what_it_becomes() {
    let budget = &mut Budget::default();
    let tests = [r"^a", r"b\.a", r"^[^.]+\.z\.$", r"1.*b"]
        .map(|pattern| Partition::pattern(pattern, budget).unwrap());
    let parts = [
        &tests[..],
        &[
            Partition::zone("a.z."),
            Partition::name("ab.z."),
            Partition::names(),
        ],
    ]
    .concat();
    let target = Partition::all(&parts, budget).unwrap();
    let patterns = draw(generate::regex_rule(), 60)
        .into_iter()
        .map(|(pattern, to)| mapping("regex", &pattern, &to));
    let plain = draw(generate::plain_rule(), 20).into_iter().map(|rule| {
        let words = Vec::from_iter(rule.split(' '));
        mapping(words[0], words[1], words[2])
    });
    let names = every_name(4);
    for mapping in patterns.chain(plain) {
        let pulled = target
            .pulled_back(&mapping, &mut Budget::default())
            .unwrap();
        for name in &names {
            let class = pulled.class_of(name).unwrap();
            let found = (class != NO_MATCH).then(|| pulled.part(class, 0));
            let expected = mapping
                .apply(name)
                .map(|new| target.class_of(&new).unwrap());
            assert_eq!(found, expected, "{name} {mapping:?}");
        }
    }
}

#[test]
fn patterns_agree_only_if_they_capture_the_same() {
    let cases = [
        (r"^n-([0-9]{1,2})\.z\.$", r"^n-(\d\d?)[.]z[.]$", true),
        (r"^n-([0-9]{1,3})\.z\.$", r"^n-([0-9]{1,2})\.z\.$", true),
        (r"^(.*)\.z\.$", r"^([^.]+)\.z\.$", true),
        (r"^(.*)-.*\.z\.$", r"^(.*?)-.*\.z\.$", false),
        (r"^(.*)\.z\.$", r"([^.]*)\.z\.$", false),
        (r"^(a|b)+\.z\.$", r"^([ab]+)\.z\.$", false),
    ];
    for (old, new, agree) in cases {
        let [old, new] = [old, new].map(|pattern| mapping("regex", pattern, "{1}.y"));
        match agreement([&old, &new], &Partition::names(), &mut Budget::default()).unwrap() {
            Agreement::Same => assert!(agree, "{old:?}"),
            Agreement::Doubtful(names) => {
                assert!(
                    !agree && names.iter().any(|name| old.apply(name) != new.apply(name)),
                    "{old:?} {names:?}"
                )
            }
        }
    }
}
