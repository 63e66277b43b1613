//! Arithmetic, comparison and logic.

use hcl_edit::expr::{BinaryOp, BinaryOperator, UnaryOp, UnaryOperator};

use super::datum::{Datum, Outcome, Stop};
use super::evaluate::Context;
use crate::document::Node;

impl Context<'_> {
    pub(super) fn unary(&self, operation: &UnaryOp, here: &Node) -> Outcome {
        let operand = self.evaluate(&operation.expr)?;
        match operation.operator.value() {
            UnaryOperator::Not => Ok(Datum::scalar(here, !operand.truth()?)),
            UnaryOperator::Neg => number(here, -operand.number()?),
        }
    }

    pub(super) fn binary(&self, operation: &BinaryOp, here: &Node) -> Outcome {
        use BinaryOperator::*;

        let operator = *operation.operator.value();
        let left = self.evaluate(&operation.lhs_expr)?;
        let truth = |truth: bool| Ok(Datum::scalar(here, truth));
        if matches!(operator, And | Or) {
            // One operand with this value decides the result, whatever the other is.
            let decisive = operator == Or;
            if left.truth() == Ok(decisive) {
                return truth(decisive);
            }
            let right = self.value(&operation.rhs_expr).truth()?;
            return truth(if right == decisive {
                decisive
            } else {
                left.truth()?
            });
        }
        let right = self.evaluate(&operation.rhs_expr)?;
        match operator {
            Eq => truth(are_equal(&left, &right)?),
            NotEq => truth(!are_equal(&left, &right)?),
            Less => truth(left.number()? < right.number()?),
            LessEq => truth(left.number()? <= right.number()?),
            Greater => truth(left.number()? > right.number()?),
            GreaterEq => truth(left.number()? >= right.number()?),
            Plus => number(here, left.number()? + right.number()?),
            Minus => number(here, left.number()? - right.number()?),
            Mul => number(here, left.number()? * right.number()?),
            Div => number(here, left.number()? / right.number()?),
            Mod => number(here, left.number()? % right.number()?),
            And | Or => Err(Stop::Unknown),
        }
    }
}

/// Terraform computes with more digits than a float has, so only short results are sure to agree.
pub(super) fn number(here: &Node, value: f64) -> Outcome {
    const SURE_DIGITS: usize = 12;
    // Adding zero turns a negative zero into the plain one.
    let text = (value + 0.0).to_string();
    if value.is_finite() && text.len() <= SURE_DIGITS {
        Ok(Datum::scalar(here, text))
    } else {
        Err(Stop::Unknown)
    }
}

/// Collections are equal only if their types are too, and those are not tracked.
fn are_equal(left: &Datum, right: &Datum) -> Outcome<bool> {
    if left.is_unknown() || right.is_unknown() {
        return Err(Stop::Unknown);
    }
    if left.is_null() || right.is_null() {
        return Ok(left.is_null() && right.is_null());
    }
    Ok(left.string()? == right.string()? && left.primitive() == right.primitive())
}
