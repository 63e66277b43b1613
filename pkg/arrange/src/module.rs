//! Reads a module's functions, and writes it again with them in another order.

use std::convert::Infallible;

use wasm_encoder::reencode::{self, Reencode};
use wasm_encoder::{CodeSection, FunctionSection, Module};
use wasmparser::{CodeSectionReader, FunctionSectionReader, Parser, Payload, TypeRef};

use crate::function::Function;
use crate::habits::Habits;
use crate::{Result, locals};

#[derive(Default)]
pub struct Code<'a> {
    /// Imported functions take the first indices.
    pub imported: usize,
    pub functions: Vec<Function<'a>>,
}

pub fn read(module: &[u8]) -> Result<Code<'_>> {
    let (mut code, mut types, mut signatures) = (Code::default(), Vec::new(), Vec::new());
    for payload in Parser::new(0).parse_all(module) {
        match payload? {
            Payload::TypeSection(section) => {
                types = section.into_iter_err_on_gc_types().collect::<wasmparser::Result<_>>()?;
            }
            Payload::ImportSection(section) => {
                for import in section.into_imports() {
                    code.imported += usize::from(matches!(import?.ty, TypeRef::Func(_)));
                }
            }
            Payload::FunctionSection(section) => signatures = section.into_iter().collect::<wasmparser::Result<_>>()?,
            Payload::CodeSectionEntry(body) => {
                let signature = signatures[code.functions.len()];
                code.functions.push(Function::read(&body, signature, types[signature as usize].params())?);
            }
            _ => {}
        }
    }
    Ok(code)
}

/// `order` has positions in `code.functions`.
pub fn write(module: &[u8], code: &Code, order: &[usize]) -> Result<Vec<u8>> {
    let mut indices = Vec::from_iter(0..code.imported + order.len());
    for (new, old) in order.iter().enumerate() {
        indices[code.imported + old] = code.imported + new;
    }
    let functions = Vec::from_iter(order.iter().map(|old| &code.functions[*old]));
    let mut written = Module::new();
    Writer { functions: &functions, indices }.parse_core_module(&mut written, Parser::new(0), module)?;
    Ok(written.finish())
}

struct Writer<'a> {
    functions: &'a [&'a Function<'a>],
    /// The new index of each function, by its old one.
    indices: Vec<usize>,
}

type Written<T = ()> = std::result::Result<T, reencode::Error>;

impl Reencode for Writer<'_> {
    type Error = Infallible;

    fn function_index(&mut self, old: u32) -> Written<u32> {
        Ok(self.indices[old as usize] as u32)
    }

    fn parse_function_section(&mut self, out: &mut FunctionSection, _: FunctionSectionReader) -> Written {
        self.functions.iter().for_each(|function| _ = out.function(function.signature));
        Ok(())
    }

    fn parse_code_section(&mut self, out: &mut CodeSection, _: CodeSectionReader) -> Written {
        let mut habits = Habits::default();
        for function in self.functions {
            let locals = locals::choose(function, &mut habits);
            let mut body = wasm_encoder::Function::new_with_locals_types(self.val_types(locals.declared)?);
            function.instructions(&locals.numbers, self)?.iter().for_each(|it| _ = body.instruction(it));
            out.function(&body);
        }
        Ok(())
    }
}
