//! The present values of variables, and the evaluation of numeric expressions.

use num_bigint::{BigInt, Sign};

use crate::limits::{self, Limit};
use crate::number::Format;
use crate::printer::bytes;
use crate::source::{Source, Span};
use crate::syntax::{
    Define, Expression, Instruction, NumberId, Operator, StringId, Symbols, Variable,
};

/// Why a substitution has no value.
pub(crate) enum EvaluationError {
    /// With the span of the variable's name.
    Undefined(Span),
    /// Division by zero, or a negative value in a format without a sign.
    Overflow,
    Limit(Limit),
}

impl EvaluationError {
    pub(crate) fn message(&self, source: &Source) -> Vec<u8> {
        match self {
            Self::Undefined(name) => bytes!("undefined variable: ", source.text[name.clone()]),
            Self::Overflow => bytes!("overflow error"),
            Self::Limit(limit) => limit.to_string().into_bytes(),
        }
    }
}

#[derive(Default)]
pub(crate) struct Variables<'a> {
    strings: Vec<Option<&'a [u8]>>,
    numbers: Vec<Option<BigInt>>,
    /// Those that got a value since the last label, so that a label need not visit the rest.
    recent: Vec<Variable>,
    has_passed_a_label: bool,
}

impl<'a> Variables<'a> {
    /// Must be called after `symbols` has grown.
    pub(crate) fn grow_to_fit(&mut self, symbols: &Symbols<'_>) {
        self.strings.resize(symbols.strings.len(), None);
        self.numbers.resize(symbols.numbers.len(), None);
    }

    /// Of two `-D` flags for one name, LLVM keeps the first string but the last number.
    pub(crate) fn define(&mut self, define: &Define<'a>) -> Result<(), Vec<EvaluationError>> {
        match define {
            Define::String(id, value) => self.set_string(*id, self.string(*id).unwrap_or(value)),
            Define::Number(id, expression) => self.set_number(*id, self.evaluate(expression)?),
        }
        Ok(())
    }

    pub(super) fn string(&self, id: StringId) -> Option<&'a [u8]> {
        self.strings[id.0]
    }

    pub(crate) fn set_string(&mut self, id: StringId, value: &'a [u8]) {
        if self.strings[id.0].replace(value).is_none() {
            self.recent.push(Variable::String(id));
        }
    }

    pub(crate) fn set_number(&mut self, id: NumberId, value: BigInt) {
        if self.numbers[id.0].replace(value).is_none() {
            self.recent.push(Variable::Number(id));
        }
    }

    pub(super) fn forget_locals(&mut self, symbols: &Symbols<'_>) {
        for variable in
            self.recent.drain(..).filter(|&variable| !symbols.name(variable).starts_with(b"$"))
        {
            match variable {
                // Only the first label makes LLVM forget `@LINE`, which shows in implicit patterns.
                Variable::Number(NumberId::LINE) if self.has_passed_a_label => {}
                Variable::String(id) => self.strings[id.0] = None,
                Variable::Number(id) => self.numbers[id.0] = None,
            }
        }
        self.has_passed_a_label = true;
    }

    pub(super) fn format(
        &self,
        expression: &Expression,
        format: Format,
    ) -> Result<String, Vec<EvaluationError>> {
        format.write(&self.evaluate(expression)?).ok_or_else(|| vec![EvaluationError::Overflow])
    }

    /// Goes on after a error, to name every undefined variable.
    fn evaluate(&self, expression: &Expression) -> Result<BigInt, Vec<EvaluationError>> {
        let mut errors = Vec::new();
        let mut stack: Vec<Option<BigInt>> = Vec::new();
        for step in expression {
            let value = match step {
                Instruction::Literal(value) => Ok(Some(value.clone())),
                Instruction::Variable(id, name) => self.numbers[id.0]
                    .clone()
                    .map(Some)
                    .ok_or(EvaluationError::Undefined(name.clone())),
                Instruction::Apply(operator) => {
                    match (stack.pop().flatten(), stack.pop().flatten()) {
                        (Some(right), Some(left)) => apply(*operator, left, right).map(Some),
                        _ => Ok(None),
                    }
                }
            };
            stack.push(value.unwrap_or_else(|error| {
                errors.push(error);
                None
            }));
        }
        stack.pop().flatten().ok_or(errors)
    }
}

fn apply(operator: Operator, left: BigInt, right: BigInt) -> Result<BigInt, EvaluationError> {
    Ok(match operator {
        Operator::Add => left + right,
        Operator::Subtract => left - right,
        Operator::Multiply if left.bits() + right.bits() > limits::PRODUCT_BITS => {
            return Err(EvaluationError::Limit(Limit::ProductSize));
        }
        Operator::Multiply => left * right,
        Operator::Divide if right.sign() == Sign::NoSign => return Err(EvaluationError::Overflow),
        Operator::Divide => left / right,
        Operator::Max => left.max(right),
        Operator::Min => left.min(right),
    })
}
