use coreplan::Question;
use coreplan::chains::Role;
use serde_json::json;

use crate::open;

#[test]
fn a_chain_is_in_execution_order_and_stands_where_a_trace_enters_it() {
    let corefile = "a.test {\n whoami\n}\n. {\n forward . 10.0.0.1\n log\n cache\n health\n}\n";
    let project = open(&[("Corefile", corefile)], json!({}));
    let root = project.chains().unwrap().remove(1);
    let plugins: Vec<_> = root
        .plugins
        .iter()
        .map(|link| (link.plugin, link.role, link.location.line))
        .collect();
    // The order of CoreDNS's plugin.cfg.
    let expected = [
        ("health", Role::Setting, 8),
        ("log", Role::Observer, 6),
        ("cache", Role::Filter, 7),
        ("forward", Role::Backend, 5),
    ];
    assert_eq!(plugins, expected);
    assert_eq!(
        project.query(&Question::new("b.test", "A")).unwrap().trace[0].location,
        Some(root.location)
    );
}
