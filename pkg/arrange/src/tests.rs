//! A module must compute the same before and after, as an interpreter tells.

use wasmi::{Engine, Linker, Module, Store};

use crate::arrange;

const PRELUDE: &str = r#"(memory 1) (global (export "stack") (mut i32) (i32.const 65536))"#;

/// What `run` returns for some arguments, each with the stack pointer after it.
fn results(module: &[u8]) -> Vec<(i32, Option<i32>)> {
    let mut store = Store::new(&Engine::default(), ());
    let mut linker = Linker::new(store.engine());
    linker.func_wrap("host", "double", |it: i32| it * 2).unwrap();
    let module = Module::new(store.engine(), module).unwrap();
    let instance = linker.instantiate_and_start(&mut store, &module).unwrap();
    let (run, stack) = (instance.get_typed_func(&store, "run").unwrap(), instance.get_global(&store, "stack").unwrap());
    (0..6).map(|argument: i32| (run.call(&mut store, argument).unwrap(), stack.get(&store).i32())).collect()
}

fn module(text: &str) -> Vec<u8> {
    wat::parse_str(format!(
        r#"(module (import "host" "double" (func $double (param i32) (result i32))) {PRELUDE} {text})"#
    ))
    .unwrap()
}

/// `body` has a parameter `$n` and locals `$a`, `$b`, `$c` and `$wide`.
fn function(body: &str) -> Vec<u8> {
    module(&format!(
        r#"(func (export "run") (param $n i32) (result i32) (local $a i32) (local $wide i64) (local $b i32) (local $c i32)
            {body})"#
    ))
}

#[test]
fn values_outlive_the_writes_around_them() {
    let bodies = [
        // `$b` is read at the top of the next turn.
        "loop local.get $c local.get $b i32.add local.set $c local.get $n local.set $b
            i32.const 100 local.tee $a local.get $c i32.add local.set $c
            local.get $n i32.const 1 i32.sub local.tee $n i32.const 0 i32.gt_s br_if 0 end local.get $c",
        // `$a` counts on starting at zero.
        "i32.const 7 local.tee $b drop local.get $n if i32.const 9 local.set $a end local.get $a",
        "i32.const 3 local.set $a i32.const 4 local.set $b
            local.get $n if (result i32) local.get $a else local.get $b end",
        "i32.const 3 local.set $a i32.const 4 local.set $b
            block local.get $n br_if 0 local.get $b return end local.get $a",
        "i32.const 3 local.set $a block i32.const 4 local.set $b br 0 end local.get $a",
        "i32.const 3 local.set $a i32.const 4 local.set $b i32.const 5 local.set $c
            block block block local.get $n br_table 0 1 2 end local.get $a return end local.get $b return end local.get $c",
        "local.get $n i64.extend_i32_u local.set $wide i32.const 2 local.set $n
            local.get $wide i32.wrap_i64 local.get $n i32.mul",
    ];
    for body in bodies {
        assert_eq!(results(&arrange(&function(body)).unwrap()), results(&function(body)), "{body}");
    }
}

#[test]
fn every_frame_is_closed_as_it_was_opened() {
    let open =
        "global.get 0 i32.const -64 i32.add local.tee $a global.set 0 local.get $a local.get $n i32.store offset=60";
    let close = "local.get $a i32.load offset=60 local.get $a i32.const -64 i32.sub global.set 0";
    let bodies = [
        format!("{open} local.get $n if {close} return end {close}"),
        // These restore the stack pointer in ways that rounding would break.
        format!("{open} local.get $a i32.const 64 i32.add local.tee $b global.set 0 local.get $n"),
        format!("{open} global.get 0 i32.const 64 i32.add global.set 0 local.get $n"),
    ];
    for body in bodies {
        assert_eq!(results(&arrange(&function(&body)).unwrap()), results(&function(&body)), "{body}");
    }
}

#[test]
fn calls_tables_and_exports_follow_their_functions() {
    let module = module(
        r#"(table funcref (elem $rare $often $double))
        (func (export "run") (param i32) (result i32)
            local.get 0 call $often call $often call $double
            local.get 0 i32.const 3 i32.rem_u call_indirect (param i32) (result i32))
        (func $rare (param i32) (result i32) local.get 0 i32.const 1000 i32.add)
        (func $often (param i32) (result i32) local.get 0 i32.const 1 i32.add)"#,
    );
    assert_eq!(results(&arrange(&module).unwrap()), results(&module));
}

#[test]
fn functions_that_differ_in_their_numbers_become_the_same() {
    let [one, other] = [("$a", "$b", 16), ("$c", "$a", 48)].map(|(frame, value, size)| {
        let body = format!(
            "global.get 0 i32.const {size} i32.sub local.tee {frame} global.set 0 local.get $n local.set {value}
            local.get {frame} i32.const {size} i32.add global.set 0 local.get {value}"
        );
        let arranged = arrange(&function(&body)).unwrap();
        crate::module::read(&arranged)
            .unwrap()
            .functions
            .iter()
            .map(|it| format!("{:?}", it.operators))
            .collect::<String>()
    });
    assert_eq!(one, other);
}

#[test]
fn a_branch_that_it_cannot_follow_is_refused() {
    assert!(arrange(&function("local.get $n return_call $double")).is_err());
}
