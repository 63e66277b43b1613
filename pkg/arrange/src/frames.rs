//! Rounds up the size of each stack frame, so that most functions begin and end with the same bytes.

use wasmparser::Operator::{self, *};

const STEP: u32 = 512;
/// The linker makes it the first global.
const STACK_POINTER: u32 = 0;
const STACK_ALIGNMENT: i32 = 16;

/// The added room lies above all that the frame holds, so no offset changes.
/// A function that does more with the stack pointer than open and close one frame is left as it is.
pub fn round_up(operators: &mut [Operator]) {
    let Some((opening, size)) = opening(operators) else { return };
    let (LocalTee { local_index } | LocalSet { local_index }) = operators[opening] else { return };
    let mut closings = Vec::new();
    for at in (0..operators.len()).filter(|at| !(opening - 3..=opening + 1).contains(at)) {
        match &operators[..=at] {
            [.., frame, amount, sum, GlobalSet { global_index: STACK_POINTER }]
                if *frame == (LocalGet { local_index }) && shift(amount, sum) == Some(size) =>
            {
                closings.push(at);
            }
            [.., GlobalGet { global_index: STACK_POINTER } | GlobalSet { global_index: STACK_POINTER }] => return,
            _ => {}
        }
    }
    let value = size.cast_unsigned().next_multiple_of(STEP).cast_signed();
    operators[opening - 2..opening].clone_from_slice(&[I32Const { value }, I32Sub]);
    closings.into_iter().for_each(|at| operators[at - 2..at].clone_from_slice(&[I32Const { value }, I32Add]));
}

/// Where the function keeps its frame pointer, and the size of the frame.
pub fn opening(operators: &[Operator]) -> Option<(usize, i32)> {
    operators.windows(4).enumerate().find_map(|(at, run)| match run {
        [GlobalGet { global_index: STACK_POINTER }, amount, sum, LocalTee { .. } | LocalSet { .. }] => {
            let size = shift(amount, sum)?.checked_neg()?;
            (size > 0 && size % STACK_ALIGNMENT == 0).then_some((at + 3, size))
        }
        _ => None,
    })
}

fn shift(amount: &Operator, sum: &Operator) -> Option<i32> {
    match (amount, sum) {
        (I32Const { value }, I32Add) => Some(*value),
        (I32Const { value }, I32Sub) => value.checked_neg(),
        _ => None,
    }
}
