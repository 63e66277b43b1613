use std::sync::Arc;

use coreplan::MemoryFiles;
use coreplan::diff::{ChangeClass, Diff, DiffOptions};
use coreplan::text::Color;
use serde_json::{Value, json};

use crate::open;

const STOCK: &str = ".:53 {
    health {
        lameduck 5s
    }
    kubernetes cluster.local in-addr.arpa {
        fallthrough in-addr.arpa
    }
    forward . 10.0.0.1
    cache 30
    #
}
";

fn compare(old: &[(&str, &str)], new: &[(&str, &str)], options: Value) -> Diff {
    let options: DiffOptions = serde_json::from_value(options).unwrap();
    open(old, json!({}))
        .diff(&open(new, json!({})), &options)
        .unwrap()
}

fn diff(old: &str, new: &str) -> Diff {
    compare(&[("Corefile", old)], &[("Corefile", new)], json!({}))
}

/// The stock Corefile with `lines` in its block.
fn with(lines: &str) -> String {
    STOCK.replace('#', lines)
}

/// Each change as `CLASS FIRST-NAME: CAUSE`.
fn gists(diff: &Diff) -> Vec<String> {
    let gist = |it: &coreplan::diff::Difference| {
        format!(
            "{:?} {}: {}",
            it.class,
            it.names.first().map_or("", |it| it),
            it.cause.text
        )
    };
    diff.changes.iter().map(gist).collect()
}

#[test]
fn changes_are_classed_and_traced_to_their_line() {
    let hosts = |entry: &str| with(&format!("hosts {{\n{entry}\nfallthrough\n}}"));
    let stub =
        |keys: &str, lines: &str| format!("{keys} {{\n{lines}\nforward . 10.0.0.2\n}}\n{STOCK}");
    let view = |network: &str| {
        stub(
            ".",
            &format!("view office {{\nexpr incidr(client_ip(), '{network}')\n}}"),
        )
    };
    let swap =
        |first: &str, second: &str| with(&format!("rewrite name {first}\nrewrite name {second}"));
    let suffix = "suffix .lan .example.org";
    let exact = "exact a.lan b.example.net";
    let cases = [
        (
            with(""),
            hosts("10.0.0.9 nas.lan"),
            "Gained nas.lan: added `hosts`",
        ),
        (
            hosts("10.0.0.9 nas.lan"),
            hosts(""),
            "Lost nas.lan: removed `10.0.0.9 nas.lan` in `hosts`",
        ),
        (
            hosts("::9 nas.lan"),
            hosts("::8 nas.lan"),
            "Changed nas.lan: `::9 nas.lan` became `::8 nas.lan` in `hosts`",
        ),
        (
            with(""),
            with("").replace("cache 30", "cache 20"),
            "Ttl *: `cache 30` became `cache 20`",
        ),
        (
            with(""),
            stub("corp.internal", ""),
            "Rerouted *.corp.internal: added the block `corp.internal`",
        ),
        (
            with(""),
            stub("10.0.0.0/8", ""),
            "Rerouted *.10.in-addr.arpa: added the block `10.0.0.0/8`",
        ),
        (
            with(""),
            stub(".:5353", ""),
            "Gained *: added the block `.:5353`",
        ),
        (
            stub("a.lan", ""),
            stub("a.lan", "bind 10.0.0.7"),
            "Lost *.a.lan: added `bind 10.0.0.7`",
        ),
        (
            with(""),
            with("template ANY AAAA {\nrcode NOERROR\n}"),
            "Lost *: added `template ANY AAAA`",
        ),
        (
            with(""),
            with("acl {\nblock type MX net 172.16.5.0/24\n}"),
            "Lost *: added `acl`",
        ),
        (
            with(""),
            with(r"rewrite name regex ^db-(\d+)\.lan db.example.org"),
            "Rerouted db-10.lan",
        ),
        (
            swap(exact, suffix),
            swap(suffix, exact),
            "Rerouted a.lan: moved `rewrite name exact",
        ),
        (
            view("172.16.0.0/12"),
            view("172.16.0.0/13"),
            "Rerouted *: `expr incidr(client_ip(), '172.16.0.0/12')`",
        ),
        (
            with(""),
            STOCK.replace("forward", "forward . 10.0.0.1 {\nnext NOERROR\n}\nforward"),
            "Rerouted *: added",
        ),
        (with(""), with("cache 10 {\nnonsense\n}"), "Broken : "),
    ];
    for (old, new, expected) in cases {
        let found = gists(&diff(&old, &new));
        assert!(
            found.iter().any(|gist| gist.starts_with(expected)),
            "{expected} is not in {found:#?}"
        );
    }
}

#[test]
fn a_name_is_pulled_back_through_a_rewrite() {
    let corefile = |address: &str| {
        format!(
            "lan {{\nrewrite name suffix .lan .internal\nhosts /dev/null . {{\n{address} nas.internal\n}}\n}}"
        )
    };
    let found = diff(&corefile("10.0.0.8"), &corefile("10.0.0.9"));
    assert_eq!(found.changes[0].witness.as_ref().unwrap().name, "nas.lan.");
}

#[test]
fn one_entry_among_thousands_is_found_in_its_file() {
    let corefile = ". {\nhosts nodes\n}";
    let old: String = (0..2_000)
        .map(|at| format!("10.1.{}.{} node{at}.lan\n", at / 250, at % 250))
        .collect();
    let new = old.replace("10.1.7.3 node1753", "fd00::1 node1753");
    let found = compare(
        &[("Corefile", corefile), ("nodes", &old)],
        &[("Corefile", corefile), ("nodes", &new)],
        json!({}),
    );
    let places: Vec<String> = found
        .changes
        .iter()
        .map(|it| it.cause.location.as_ref().unwrap().to_string())
        .collect();
    assert!(
        !places.is_empty() && places.iter().all(|place| place == "nodes:1754"),
        "{places:?}"
    );
    assert!(found.complete);
}

#[test]
fn layout_order_and_imports_are_no_change() {
    let moved =
        ". {\r\n\tcache 30 # a while\r\n\timport rest\r\n\thealth {\r\nlameduck \"5s\"\r\n}\r\n}";
    let rest =
        "forward . 10.0.0.1\nkubernetes cluster.local in-addr.arpa {\nfallthrough in-addr.arpa\n}";
    let found = compare(
        &[("Corefile", STOCK)],
        &[("Corefile", moved), ("rest", rest)],
        json!({}),
    );
    assert!(
        found.changes.is_empty() && found.settings.is_empty() && found.complete,
        "{found:#?}"
    );
}

#[test]
fn settings_are_listed_apart_from_the_edit_that_changes_answers() {
    let new = STOCK
        .replace("5s", "9s")
        .replace("cache 30", "cache 30 {\nsuccess 5000\n}")
        .replace("10.0.0.1", "10.0.0.2");
    let found = diff(STOCK, &new);
    assert_eq!(
        gists(&found),
        ["Rerouted *: `forward . 10.0.0.1` became `forward . 10.0.0.2`"]
    );
    let settings: Vec<&str> = found.settings.iter().map(|it| it.text.as_str()).collect();
    assert_eq!(
        settings,
        [
            "`lameduck 5s` became `lameduck 9s` in `health`",
            "added `success 5000` in `cache`"
        ]
    );
}

#[test]
fn what_could_hide_a_change_is_a_gap() {
    let regex = with(r"rewrite name regex (.*)\.lan {1}.example.org");
    let cases = [
        (regex.clone(), regex.replace("cache 30", "cache 20"), None),
        (
            regex.clone(),
            regex.replace(r"(.*)\.lan {1}.", r"(.*\.)lan {1}"),
            Some("may make different text"),
        ),
        (
            with("view tcp {\nexpr proto() == 'tcp'\n}"),
            with("view tcp {\nexpr proto() == 'tcp'\n}").replace("cache 30", "cache 20"),
            Some("a test of `proto()`"),
        ),
        (regex.clone(), regex.replace("5s", "9s"), None),
        (
            with(""),
            with("").replace("fallthrough", "labels app=web\nfallthrough"),
            Some("--cluster"),
        ),
        (
            with("file a.db a.lan"),
            with("file b.db a.lan"),
            Some("b.db"),
        ),
        (
            with("nonsense"),
            with("nonsense"),
            Some("neither before nor after"),
        ),
    ];
    for (old, new, expected) in cases {
        let found = diff(&old, &new);
        assert_eq!(found.complete, expected.is_none(), "{new}");
        assert!(
            expected.is_none_or(|text| found.gaps.iter().any(|gap| gap.text.contains(text))),
            "{:?}",
            found.gaps
        );
    }
}

#[test]
fn an_expected_zone_does_not_excuse_a_side_effect() {
    let new = format!("{STOCK}corp.internal other.internal {{\nforward . 10.0.0.2\n}}");
    let worst = |zones: Value| {
        compare(
            &[("Corefile", STOCK)],
            &[("Corefile", &new)],
            json!({"expect": zones}),
        )
        .worst()
    };
    assert_eq!(
        worst(json!(["corp.internal"])),
        Some(coreplan::diff::ChangeClass::Rerouted)
    );
    assert_eq!(worst(json!(["Corp.Internal.", "*.other.internal"])), None);

    let old = with("rewrite name app.corp.internal app.shop.svc.cluster.local");
    let new = format!("{old}corp.internal {{\nforward . 10.0.0.2\n}}");
    let worst = |zones: Value| {
        compare(
            &[("Corefile", &old)],
            &[("Corefile", &new)],
            json!({"expect": zones}),
        )
        .worst()
    };
    assert_eq!(
        worst(json!(["corp.internal"])),
        Some(coreplan::diff::ChangeClass::Lost)
    );
    assert_eq!(worst(json!(["corp.internal", "app.corp.internal"])), None);
}

#[test]
fn a_new_plugin_order_changes_which_name_acl_sees() {
    let corefile =
        ". {\nacl corp.internal {\nblock\n}\nrewrite name git.corp.internal git.example.org
        rewrite name wiki.example.org wiki.corp.internal\ncache 30\nforward . 10.0.0.53\n}";
    let project = open(&[("Corefile", corefile)], json!({"coredns": "1.14.2"}));
    let found = project.diff_to("1.14.7", &DiffOptions::default()).unwrap();
    let cause = "CoreDNS 1.14.2 became 1.14.7";
    assert_eq!(
        gists(&found),
        [
            format!("Lost wiki.example.org: {cause}"),
            format!("Gained git.corp.internal: {cause}")
        ]
    );
    assert_eq!(
        found.changes[0].cause.notes,
        ["`rewrite` now runs before `acl` and `cache`"]
    );
}

#[test]
fn users_text_stays_text_and_secrets_stay_hidden() {
    let new = with(
        "log . \"\u{1b}[2J\"\ntemplate IN TXT lan {\nanswer \"a.lan. 5 IN TXT `@all`|</details>\"\n}",
    );
    let signed = |secret: &str, text: &str| {
        text.replace("cache 30", &format!("tsig {{\nsecret key. {secret}\n}}"))
    };
    let found = diff(&signed("b2xkIQ==", STOCK), &signed("bmV3IQ==", &new));
    let text = found.to_text(Color::Off);
    let markdown = found.to_markdown();
    for shown in [&text, &markdown, &serde_json::to_string(&found).unwrap()] {
        assert!(shown.contains("secret key. ***"), "{shown}");
        assert!(
            !shown.contains("IQ==") && !shown.contains('\u{1b}'),
            "{shown}"
        );
    }
    let outside_blocks: Vec<&str> = markdown
        .lines()
        .filter(|it| !it.starts_with("    ") && it.contains("@all"))
        .collect();
    assert!(!outside_blocks.is_empty(), "{markdown}");
    for row in outside_blocks {
        assert_eq!(row.replace("\\|", "").matches('|').count(), 5, "{row}");
        assert!(
            row.split('`')
                .step_by(2)
                .all(|plain| !plain.contains(['@', '<'])),
            "{row}"
        );
    }
}

#[test]
fn an_edit_of_one_zone_is_followed_to_the_names_that_lead_there() {
    let stub = |upstream: &str| format!("corp.test {{\nforward . {upstream}\n}}\n");
    let alias = "template IN A {\nmatch ^www\\.shop\\.test\\.$\nanswer \"{{ .Name }} 60 IN CNAME web.corp.test.\"\nfallthrough\n}";
    let relay = "rewrite name exact www.shop.test web.corp.test\nforward corp.test 127.0.0.1";
    for lines in [alias, relay] {
        let root = format!(". {{\n{lines}\nforward . 10.0.0.1\n}}\n");
        let found = diff(&(stub("10.0.0.2") + &root), &(stub("10.0.0.3") + &root));
        let mut names = found.changes.iter().flat_map(|change| &change.names);
        assert!(names.any(|name| name == "www.shop.test"), "{lines}");
    }
}

#[test]
fn blocks_that_change_places_are_compared_though_no_line_differs() {
    let view = "a.test {\nview some {\nexpr name() startsWith 'db'\n}\nforward . 10.0.0.2\n}\n";
    let plain = "a.test {\nforward . 10.0.0.1\n}\n";
    let found = diff(&format!("{view}{plain}"), &format!("{plain}{view}"));
    assert!(
        found.changes[0].names[0].starts_with("db"),
        "{:?}",
        gists(&found)
    );
}

#[test]
fn entries_that_are_alike_are_counted_and_one_that_is_not_is_found() {
    let corefile = |lines: &str| with(&format!("hosts blocked {{\nfallthrough\n}}\n{lines}"));
    let list: String = (0..2_000)
        .map(|number| format!("0.0.0.0 ad{number}.ads.test\n"))
        .collect();
    let between = |old: [&str; 2], new: [&str; 2]| {
        let [old, new] =
            [old, new].map(|[corefile, list]| [("Corefile", corefile), ("blocked", list)]);
        compare(&old, &new, json!({}))
    };
    let plain = corefile("");

    let added = between([&plain, ""], [&plain, &list]);
    // The reverse name of the address changes too.
    assert_eq!(
        added
            .changes
            .iter()
            .map(|change| change.name_count)
            .sum::<usize>(),
        2_001
    );

    let moved = list.replace("0.0.0.0 ad1777.", "10.0.0.7 ad1777.");
    let found = between([&plain, &list], [&plain, &moved]);
    assert!(
        found
            .changes
            .iter()
            .any(|change| change.names == ["ad1777.ads.test"])
    );

    let refusing =
        corefile("template ANY ANY {\nmatch ^ad1[7]{3}\\.\nrcode NXDOMAIN\nfallthrough\n}");
    let found = between([&plain, &list], [&refusing, &list]);
    assert!(
        found
            .changes
            .iter()
            .any(|change| change.names == ["ad1777.ads.test"])
    );
}

#[test]
fn a_difference_in_captures_alone_is_found() {
    let [old, new] = ["(.*)", "(.*?)"].map(|first| {
        with(&format!(
            r"rewrite name regex ^{first}-.*\.lan\.$ {{1}}.example.org"
        ))
    });
    let found = diff(&old, &new);
    assert!(found.complete);
    assert_eq!(
        found.changes[0]
            .witness
            .as_ref()
            .unwrap()
            .name
            .matches('-')
            .count(),
        2
    );
    assert_eq!(found.changes[0].expect, ["lan"]);
}

#[test]
fn a_declared_zone_does_not_cover_the_rest_of_a_pattern() {
    let new = with(r"rewrite name regex ^.*\.lan\.$ web.example.org");
    for (zone, is_declared) in [("lan", true), ("example.lan", false)] {
        let found = compare(
            &[("Corefile", &with(""))],
            &[("Corefile", &new)],
            json!({"expect": [zone]}),
        );
        assert_eq!(found.worst().is_none(), is_declared, "{zone}");
    }
}

#[test]
fn a_rule_that_takes_names_in_every_zone_is_declared_by_its_pattern() {
    let cases = [
        (
            r"name regex (.*)\.old\.lan {1}.new.lan",
            r"/(.*)\.old\.lan/",
        ),
        ("name prefix db-1. sql-1.", r"/^db-1\./"),
        ("name substring .old. .new.", r"/\.old\./"),
        ("ttl prefix api. 5", r"/^api\./"),
    ];
    for (rule, value) in cases {
        let new = with(&format!("rewrite {rule}"));
        assert_eq!(diff(&with(""), &new).undeclared(ChangeClass::Ttl), [value]);
        let declared = |new: &str| {
            let options = json!({"expect": [value]});
            compare(&[("Corefile", &with(""))], &[("Corefile", new)], options)
        };
        assert_eq!(declared(&new).worst(), None, "{rule}");
        let with_another_change = new.replace("10.0.0.1", "10.0.0.2");
        let found = declared(&with_another_change);
        assert!(found.undeclared(ChangeClass::Ttl).contains(&"."), "{rule}");
    }
}

#[test]
fn another_version_has_the_services_of_its_own_files() {
    let service = |address: &str| {
        format!("kind: Service\nmetadata: {{name: web}}\nspec: {{clusterIP: {address}}}\n")
    };
    let settings = json!({"cluster": ["web.yaml"]});
    let old = open(
        &[("Corefile", STOCK), ("web.yaml", &service("10.96.0.5"))],
        settings.clone(),
    );
    let settings = serde_json::from_value(settings).unwrap();
    for (address, has_changed) in [("10.96.0.5", false), ("10.96.0.6", true)] {
        let files = MemoryFiles::from_iter([("Corefile", STOCK), ("web.yaml", &service(address))]);
        let new = old
            .open_version(Arc::new(files), &["Corefile".into()], &settings)
            .unwrap();
        let found = old.diff(&new, &DiffOptions::default()).unwrap();
        assert_eq!(found.worst().is_some(), has_changed, "{address}");
    }
}

#[test]
fn two_services_have_different_addresses_though_neither_was_supplied() {
    let cases = [
        ("exact a.lan web.prod.svc.cluster.local", "web.prod.svc"),
        (
            "exact a.lan db-0.db.prod.svc.cluster.local",
            "db-0.db.prod.svc",
        ),
        (
            "exact a.lan prod-0.db.shop.svc.cluster.local",
            "prod-0.db.shop.svc",
        ),
        (
            r"regex ^(web)\.lan\.$ {1}.prod.svc.cluster.local answer auto",
            "web.prod.svc",
        ),
    ];
    for (rule, object) in cases {
        let old = with(&format!("rewrite name {rule}"));
        let found = diff(&old, &old.replace("prod", "test"));
        let change = &found.changes[0];
        let other = object.replace("prod", "test");
        assert_eq!(change.class, ChangeClass::Changed, "{rule}");
        assert_eq!(
            change.summary,
            format!("the records of {object} → the records of {other}")
        );
        assert!(change.types.contains(&"A".into()), "{rule}");
    }
}

#[test]
fn a_rule_for_the_ttl_is_not_blamed_for_a_loss_beside_it() {
    let block = |line: &str| format!(". {{\n{line}\nforward . 10.0.0.1\n}}\n");
    let found = diff(
        &block("forward lan 10.0.0.2"),
        &block("rewrite ttl exact api.lan 5"),
    );
    let mut lost = found
        .changes
        .iter()
        .filter(|it| it.class == ChangeClass::Lost)
        .peekable();
    assert!(lost.peek().is_some());
    assert!(
        lost.all(|it| it.cause.text.contains("forward")),
        "{:?}",
        gists(&found)
    );
}

#[test]
fn a_declared_pattern_does_not_cover_the_rest_of_a_zone() {
    let [old, new] = ["10.0.0.2", "10.0.0.3"].map(|to| format!("lan {{\nforward . {to}\n}}\n"));
    let options = json!({"expect": [r"/^[^_]*\.?lan\.$/"]});
    let found = compare(&[("Corefile", &old)], &[("Corefile", &new)], options);
    assert_eq!(found.undeclared(ChangeClass::Ttl), ["lan"]);
}

#[test]
fn a_change_is_shown_though_every_name_of_it_is_declared() {
    let new = with(r"rewrite name regex ^db\.(eu|us)\.lan\.$ db.example.org");
    let found = compare(
        &[("Corefile", &with(""))],
        &[("Corefile", &new)],
        json!({"expect": ["db.eu.lan", "db.us.lan"]}),
    );
    assert_eq!(found.worst(), None);
    let names = Vec::from_iter(found.changes.iter().flat_map(|change| &change.names));
    assert!(
        names.iter().any(|name| name.starts_with("db.")),
        "{names:?}"
    );
}
