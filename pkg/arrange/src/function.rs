//! One function, with all that is decided about it before it has neighbours.

use wasm_encoder::reencode::{self, Reencode, RoundtripReencoder};
use wasm_encoder::{Encode, Instruction};
use wasmparser::{FunctionBody, Operator, ValType};

use crate::variables::{self, Variable};
use crate::{Result, frames, locals};

pub struct Function<'a> {
    pub signature: u32,
    pub parameters: usize,
    pub operators: Vec<Operator<'a>>,
    pub variables: Vec<Variable>,
    /// The bytes of each operator, with one number for all the locals that have none yet.
    pub outline: Vec<Vec<u8>>,
}

impl<'a> Function<'a> {
    pub fn read(body: &FunctionBody<'a>, signature: u32, parameters: &[ValType]) -> Result<Self> {
        let mut types = parameters.to_vec();
        for group in body.get_locals_reader()? {
            let (count, kind) = group?;
            types.extend((0..count).map(|_| kind));
        }
        let parameters = parameters.len();
        let mut operators: Vec<_> = body.get_operators_reader()?.into_iter().collect::<wasmparser::Result<_>>()?;
        frames::round_up(&mut operators);
        let mut variables = variables::find(&operators, &types, parameters)?;
        let frame_pointer = locals::frame_pointer(parameters);
        let opening = frames::opening(&operators);
        if let Some(variable) = variables.iter_mut().find(|it| opening.is_some_and(|(at, _)| it.uses.contains(&at))) {
            variable.fixed.get_or_insert(frame_pointer);
        }
        let numbers: Vec<_> = variables.iter().map(|it| it.fixed.unwrap_or(frame_pointer + 1)).collect();
        let mut function = Self { signature, parameters, operators, variables, outline: Vec::new() };
        for instruction in function.instructions(&numbers, &mut RoundtripReencoder)? {
            let mut bytes = Vec::new();
            instruction.encode(&mut bytes);
            function.outline.push(bytes);
        }
        Ok(function)
    }

    /// `numbers` has the local of each variable.
    pub fn instructions<R: Reencode>(
        &self,
        numbers: &[usize],
        reencoder: &mut R,
    ) -> std::result::Result<Vec<Instruction<'a>>, reencode::Error<R::Error>> {
        use Instruction::{LocalGet, LocalSet, LocalTee};
        let mut instructions = Vec::new();
        for operator in &self.operators {
            instructions.push(reencoder.instruction(operator.clone())?);
        }
        for (variable, number) in self.variables.iter().zip(numbers) {
            for at in &variable.uses {
                if let LocalGet(local) | LocalSet(local) | LocalTee(local) = &mut instructions[*at] {
                    *local = *number as u32;
                }
            }
        }
        Ok(instructions)
    }
}
