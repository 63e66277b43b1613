//! Go's dialects. Each input is read as a regular expression, a template and an expression.
#![no_main]

use std::collections::BTreeMap;

use coreplan_coredns::expr::{self, Program};
use coreplan_coredns::go::regex::Pattern;
use coreplan_coredns::go::template::{self, Objects, Template, Value};
use coreplan_coredns::{Release, go};
use coreplan_fuzz::release;

const NAME: &str = "ip-10-0-0-1.é.test.";

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    let release = release(&text);
    if let Ok(pattern) = Pattern::new(&text, release) {
        // The library leaves out a last group that is repeated no times, as in `(a){0}`. It reads as empty, as in Go.
        if !pattern.as_str().contains("{0") {
            assert_eq!(
                pattern.regex().captures_len(),
                pattern.groups() + 1,
                "groups keep their numbers"
            );
        }
        for name in [NAME, &text] {
            assert_eq!(
                pattern.is_match(name),
                pattern.regex().is_match(name),
                "each match holds the literal"
            );
        }
    }
    if let Ok(template) = Template::parse("answer", &text, release) {
        let _ = template.run(Value::Object("data"), &mut Data, release);
    }
    expression(&text, release);
    let _ = (
        go::duration(&text),
        go::url(&text),
        go::split_host_port(&text),
    );
});

fn expression(text: &str, release: Release) {
    match Program::compile(text, release) {
        Ok(program) => {
            program.matchers(&mut drop);
            let _ = program.run(&mut |function, _| {
                Ok(match function {
                    "id" | "opcode" | "size" | "bufsize" => expr::Value::Int(7),
                    "do" => expr::Value::Bool(false),
                    "client_ip" => "10.0.0.1".into(),
                    _ => NAME.into(),
                })
            });
        }
        Err(expr::Fault::Error(at, _)) => assert!(text.is_char_boundary(at), "{at} is no place"),
        Err(expr::Fault::Unmodelled(_)) => {}
    }
}

struct Data;

impl Objects for Data {
    fn member(&mut self, _: &'static str, name: &str, _: &[Value]) -> template::Result<Value> {
        Ok(match name {
            "Match" => Value::List([NAME.into(), "10".into()].into()),
            "Group" => Value::Map(BTreeMap::from([("a".to_string(), Value::from("10"))]).into()),
            "Question" => Value::Object("question"),
            "Qtype" => Value::Uint(1, "uint16"),
            _ => NAME.into(),
        })
    }
}
