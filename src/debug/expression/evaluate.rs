//! C's operators.

use super::parse::Expression;
use super::{Home, Number, Scope, Value, address_of, extend, types};
use crate::Result;
use std::cmp::Ordering;
use tabcc_platform::float::Operation;
use tabcc_symbols::{Encoding, Kind, Type};

/// How many anonymous structs and unions may hold a member.
const DEEPEST_MEMBER: u8 = 4;

fn truth(holds: bool) -> Value {
    Value::integer(types::int(), holds.into())
}

fn pointee(ty: &Type) -> Option<&Type> {
    if let Kind::Pointer(target) = ty.kind() { Some(target) } else { None }
}

fn find_member(record: &Value, name: &str, depth_left: u8) -> Option<Value> {
    record.ty.members().iter().find_map(|member| match &member.name {
        Some(own) => (**own == *name).then(|| record.member(member)),
        None => find_member(&record.member(member), name, depth_left.checked_sub(1)?),
    })
}

fn compare(operator: &str, order: Option<Ordering>) -> Option<bool> {
    Some(match operator {
        "==" => order.is_some_and(Ordering::is_eq),
        "!=" => order.is_none_or(Ordering::is_ne),
        "<" => order.is_some_and(Ordering::is_lt),
        ">" => order.is_some_and(Ordering::is_gt),
        "<=" => order.is_some_and(Ordering::is_le),
        ">=" => order.is_some_and(Ordering::is_ge),
        _ => return None,
    })
}

fn float_operation(operator: &str) -> Result<Operation> {
    Ok(match operator {
        "+" => Operation::Add,
        "-" => Operation::Subtract,
        "*" => Operation::Multiply,
        "/" => Operation::Divide,
        _ => return Err("Integer only operation on a floating-point number.".into()),
    })
}

/// The operands have been extended from a common type.
fn integer_operation(operator: &str, left: i128, right: i128, is_signed: bool) -> Result<i128> {
    let count = right.clamp(0, 127) as u32;
    Ok(match (operator, is_signed) {
        ("/" | "%", _) if right == 0 => return Err("Division by zero".into()),
        ("+", _) => left.wrapping_add(right),
        ("-", _) => left.wrapping_sub(right),
        ("*", _) => left.wrapping_mul(right),
        ("/", true) => left.wrapping_div(right),
        ("/", false) => (left as u128 / right as u128) as i128,
        ("%", true) => left.wrapping_rem(right),
        ("%", false) => (left as u128 % right as u128) as i128,
        ("<<", _) => left << count,
        (">>", true) => left >> count,
        (">>", false) => (left as u128 >> count) as i128,
        ("&", _) => left & right,
        ("|", _) => left | right,
        _ => left ^ right,
    })
}

impl Scope<'_> {
    pub(super) fn value_of(&mut self, expression: &Expression) -> Result<Value> {
        match expression {
            Expression::Literal(value) => Ok(value.clone()),
            Expression::Text(bytes) => {
                let ty = Kind::Array(types::char(self.frame.target), Some(bytes.len() as u64 + 1));
                Ok(Value::of(ty.into(), &[bytes, &[0][..]].concat()))
            }
            Expression::Name(name) => self.named(name),
            Expression::Scoped(owner, name) => self.scoped(owner, name),
            Expression::Dollar(name) => self.dollar(name),
            Expression::Type(_) => Err("Attempt to use a type name as an expression".into()),
            Expression::Unary("sizeof", operand) => {
                Ok(Value::integer(types::integer(8, false), self.dry_type(operand)?.size().into()))
            }
            Expression::Unary(operator, operand) => {
                self.value_of(operand).and_then(|value| self.unary(operator, value))
            }
            Expression::Binary(operator, operands) => self.binary_expression(operator, operands),
            Expression::Assign { operator, operands, gives_old } => self.assignment(operator, operands, *gives_old),
            Expression::Conditional(parts) => {
                let holds = self.value_of(&parts[0]).and_then(|condition| self.is_true(condition))?;
                self.value_of(&parts[if holds { 1 } else { 2 }])
            }
            Expression::Member(record, name) => self.value_of(record).and_then(|record| self.member(record, name)),
            Expression::Call(function, arguments) => self.call(function, arguments, None),
            Expression::Cast(ty, operand) => match &**operand {
                Expression::Call(function, arguments) => self.call(function, arguments, Some(ty)),
                operand => self.value_of(operand),
            }
            .and_then(|value| self.convert(value, ty)),
        }
    }

    fn binary_expression(&mut self, operator: &str, [left, right]: &[Expression; 2]) -> Result<Value> {
        let left = self.value_of(left)?;
        if operator == "&&" || operator == "||" {
            let is_decided = self.is_true(left)? == (operator == "||") && !self.is_dry;
            let holds = if is_decided {
                operator == "||"
            } else {
                self.value_of(right).and_then(|right| self.is_true(right))?
            };
            return Ok(truth(holds));
        }
        let right = self.value_of(right)?;
        match operator {
            "," => Ok(right),
            "[" => self.index(left, right),
            "@" => match self.number(right)?.integer() {
                count if count <= 0 && !self.is_dry => Err(format!("Invalid number {count} of repetitions.")),
                count => left
                    .address()
                    .map(|address| Value::at(Kind::Array(left.ty, Some(count as u64)).into(), address))
                    .ok_or_else(|| "Only values in memory can be extended with '@'.".into()),
            },
            _ => self.binary(operator, left, right),
        }
    }

    fn assignment(&mut self, operator: &str, [left, right]: &[Expression; 2], gives_old: bool) -> Result<Value> {
        let (place, right) = (self.value_of(left)?, self.value_of(right)?);
        if operator.is_empty() {
            return self.assign(&place, right);
        }
        let old = self.fetch(place)?;
        let new = self.binary(operator, old.clone(), right).and_then(|new| self.assign(&old, new))?;
        Ok(if gives_old { Value { home: Home::Nowhere, ..old } } else { new })
    }

    fn dereference(&mut self, value: Value) -> Result<Value> {
        let pointer = self.decay(value)?;
        let target = match (pointer.ty.kind(), pointer.ty.encoding()) {
            (Kind::Pointer(target), _) if !matches!(target.kind(), Kind::Void) => target.clone(),
            (Kind::Base { .. }, Some(Encoding::Signed | Encoding::Unsigned)) => types::int(),
            (Kind::Pointer(_), _) => return Err("Attempt to dereference a generic pointer.".into()),
            _ => return Err("Attempt to take contents of a non-pointer value.".into()),
        };
        Ok(Value::at(target, self.number(pointer)?.integer() as u64))
    }

    fn index(&mut self, array: Value, index: Value) -> Result<Value> {
        if let Kind::Array(element, _) = array.ty.kind() {
            return Ok(array.part(element.clone(), (self.number(index)?.integer() as u64).wrapping_mul(element.size())));
        }
        if array.ty.element().or(index.ty.element()).is_none() {
            return Err(format!("cannot subscript something of type `{}'", array.ty));
        }
        self.binary("+", array, index).and_then(|pointer| self.dereference(pointer))
    }

    /// As in gdb, `.` and `->` each do the other's work too.
    fn member(&mut self, mut record: Value, name: &str) -> Result<Value> {
        while record.ty.element().is_some_and(|target| !matches!(target.kind(), Kind::Void)) {
            record = self.dereference(record)?;
        }
        if !record.ty.is_record() {
            return Err("Attempt to extract a component of a value that is not a structure.".into());
        }
        find_member(&record, name, DEEPEST_MEMBER).ok_or_else(|| format!("There is no member named {name}."))
    }

    fn unary(&mut self, operator: &str, value: Value) -> Result<Value> {
        match operator {
            "*" => return self.dereference(value),
            "&" => return Ok(Value::integer(value.ty.pointer(), address_of(&value)?.into())),
            "!" => return Ok(truth(!self.is_true(value)?)),
            _ => {}
        }
        let ty = types::common(&value.ty, &value.ty);
        let number = match (operator, self.number(value)?) {
            ("+", number) => number,
            ("-", Number::Float(format, bits)) => Number::Float(format, bits ^ format.sign_bit()),
            ("-", Number::Integer(value)) => Number::Integer(value.wrapping_neg()),
            (_, Number::Integer(value)) => Number::Integer(!value),
            _ => return Err("Argument to complement operation not an integer, boolean.".into()),
        };
        Value::number(ty, number, self.frame.target)
    }

    fn binary(&mut self, operator: &str, left: Value, right: Value) -> Result<Value> {
        let (left, right) = (self.decay(left)?, self.decay(right)?);
        let (left_type, right_type) = (left.ty.clone(), right.ty.clone());
        let (left, right) = (self.number(left)?, self.number(right)?);
        let stride = |ty: &Type| pointee(ty).map(|target| i128::from(target.size().max(1)));
        let moved = |pointer: Number, by: Number, stride: i128| {
            pointer.integer().wrapping_add(by.integer().wrapping_mul(stride))
        };
        match (operator, stride(&left_type), stride(&right_type)) {
            ("+", Some(stride), None) => return Ok(Value::integer(left_type, moved(left, right, stride))),
            ("+", None, Some(stride)) => return Ok(Value::integer(right_type, moved(right, left, stride))),
            ("-", Some(stride), None) => return Ok(Value::integer(left_type, moved(left, right, -stride))),
            ("-", Some(stride), Some(_)) => {
                return Ok(Value::integer(types::integer(8, true), moved(left, right, -1) / stride));
            }
            _ => {}
        }
        let is_shift = operator == "<<" || operator == ">>";
        let ty = types::common(&left_type, if is_shift { &left_type } else { &right_type });
        if ty.encoding() == Some(Encoding::Float) {
            let format = types::float_format(&ty, self.frame.target)?;
            let (left, right) = (left.float(format), right.float(format));
            return Ok(match compare(operator, format.compare(left, right)) {
                Some(holds) => truth(holds),
                None => Value::integer(ty, format.compute(float_operation(operator)?, left, right).0 as i128),
            });
        }
        let is_signed = ty.encoding() == Some(Encoding::Signed);
        let [left, right] = [left, right].map(|number| extend(number.integer() as u128, 8 * ty.size(), is_signed));
        match compare(operator, Some(if is_signed { left.cmp(&right) } else { (left as u128).cmp(&(right as u128)) })) {
            Some(holds) => Ok(truth(holds)),
            None => {
                Ok(Value::integer(ty, integer_operation(operator, left, right | i128::from(self.is_dry), is_signed)?))
            }
        }
    }

    pub(super) fn convert(&mut self, value: Value, ty: &Type) -> Result<Value> {
        let is_array = matches!(value.ty.kind(), Kind::Array(..));
        match (ty.kind(), value.address()) {
            (Kind::Void, _) => Ok(Value::of(ty.clone(), &[])),
            (_, Some(address)) if types::is_named(&value.ty, types::UNKNOWN_DATA) => Ok(Value::at(ty.clone(), address)),
            (Kind::Pointer(_), None) if is_array => {
                self.copy_to_heap(value).map(|address| Value::integer(ty.clone(), address.into()))
            }
            (Kind::Array(..), None)
                if is_array && value.ty.size() <= ty.size() && ty.size() <= super::LARGEST_VALUE =>
            {
                let mut bytes = value.bytes().to_vec();
                bytes.resize(ty.size() as usize, 0);
                Ok(Value::of(ty.clone(), &bytes))
            }
            _ if ty.encoding().is_some_and(|encoding| encoding != Encoding::Complex) && !value.ty.is_record() => {
                Value::number(ty.clone(), self.number(value)?, self.frame.target)
            }
            _ if value.ty.size() == ty.size() => Ok(Value { ty: ty.clone(), ..value }),
            (Kind::Array(..), Some(address)) => Ok(Value::at(ty.clone(), address)),
            _ => Err("Invalid cast.".into()),
        }
    }
}
