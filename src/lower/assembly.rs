//! Inline assembly: picks one place for each operand from its constraint.

use crate::memory::{Place, Shape};
use crate::{Lowering, Rvalue};
use tabcc_ir::{self as ir, AsmPlace, InlineAsm, Op, Stored};
use tabcc_parse::{Asm, AsmOperand, ExprKind, Type, Types};
use tabcc_source::{Loc, Name, Problem};

const X86_REGISTERS: [(char, &str); 6] =
    [('a', "rax"), ('b', "rbx"), ('c', "rcx"), ('d', "rdx"), ('S', "rsi"), ('D', "rdi")];

impl Lowering<'_> {
    pub(crate) fn assembly(&mut self, asm: &Asm, loc: Loc) {
        // In gcc's numbering each `+` operand comes again as an input, between the written inputs and the labels.
        let repeated = (0..).zip(&asm.outputs).filter(|(_, output)| output.constraint.starts_with('+'));
        let names: Vec<Name> = asm
            .outputs
            .iter()
            .chain(&asm.inputs)
            .chain(repeated.clone().map(|(_, output)| output))
            .map(|operand| operand.name)
            .chain(asm.labels.iter().map(|&label| self.tree[label].name))
            .collect();
        let mut assembly = InlineAsm {
            template: if asm.is_extended {
                self.number_names(&asm.template, &names, loc)
            } else {
                asm.template.clone()
            },
            is_basic: !asm.is_extended,
            operands: Vec::new(),
            clobbers: asm.clobbers.clone(),
            labels: asm.labels.iter().map(|&label| self.label(label)).collect(),
        };
        let mut targets = Vec::new();
        for (index, operand) in asm.outputs.iter().chain(&asm.inputs).enumerate() {
            let mut constraint =
                self.number_names(&operand.constraint.replace('[', "%["), &names, loc).replace('%', "");
            if let Some(condition) = constraint.strip_prefix("=@cc") {
                assembly.template += &match self.is_x86() {
                    true => format!("\n\tset{condition} %b{index}\n\tmovzbl %b{index}, %k{index}"),
                    false => format!("\n\tcset %w{index}, {condition}"),
                };
                constraint = "=r".into();
            }
            let Some((lowered, target)) =
                self.asm_operand(operand, &constraint, &assembly.operands[..index.min(asm.outputs.len())])
            else {
                let message = format!(
                    "the constraint \"{}\" is not supported for an operand of type {}",
                    operand.constraint,
                    self.types.describe(self.tree[operand.value].ty, &self.sources.names)
                );
                self.sources.report(Problem::Assembly, self.tree[operand.value].loc, message);
                return;
            };
            assembly.operands.push(lowered);
            targets.push(target);
        }
        for (number, _) in repeated {
            let size = assembly.operands[number as usize].size;
            assembly.operands.push(ir::AsmOperand { place: AsmPlace::Tied(number), input: None, output: None, size });
        }
        self.code.loc = loc;
        for (result, target) in self.code.asm(assembly).into_iter().zip(targets) {
            if let (Some(result), Some((place, carrier))) = (result, target) {
                let value = if carrier == place.ty.unqualified() {
                    Rvalue::Scalar(result)
                } else {
                    self.reinterpret(Rvalue::Scalar(result), carrier, place.ty.unqualified())
                };
                self.store(place, value);
            }
        }
    }

    /// Turns `%[name]` and `%w[name]` into `%2` and `%w2`.
    fn number_names(&mut self, mut text: &str, names: &[Name], loc: Loc) -> String {
        let mut result = String::new();
        while let Some(percent) = text.find('%') {
            let rest = &text[percent + 1..];
            let modifier = usize::from(rest.starts_with(|letter: char| letter.is_ascii_alphabetic() || letter == '%'));
            result += &text[..percent + 1 + modifier];
            text = &rest[modifier..];
            if let Some((name, after)) =
                text.strip_prefix('[').filter(|_| !rest.starts_with('%')).and_then(|inside| inside.split_once(']'))
            {
                match names.iter().position(|&known| self.sources.names.text(known) == name) {
                    Some(number) => result += &number.to_string(),
                    None => {
                        _ = self.sources.report(Problem::Assembly, loc, format!("undefined named operand '{name}'"))
                    }
                }
                text = after;
            }
        }
        result + text
    }

    /// The first register that a constraint allows and that can hold the operand, and the type as which it is held there.
    fn asm_register(
        &self,
        operand: &AsmOperand,
        constraint: &str,
        outputs: &[ir::AsmOperand],
    ) -> Option<(AsmPlace, Type)> {
        let (expression, is_x86) = (&self.tree[operand.value], self.is_x86());
        let (ty, size) = (expression.ty.unqualified(), self.types.size(expression.ty));
        let is_x87 = self.shape(ty) == Shape::Scalar(Stored::F80);
        let integer = matches!(size, 1 | 2 | 4 | 8)
            .then(|| if self.types.is_integer(ty) { ty } else { Types::integer_of_size(size, false) });
        let vector = [(4, Type::FLOAT), (8, Type::DOUBLE), (16, Type::FLOAT128)]
            .into_iter()
            .find(|entry| entry.0 == size && !is_x87)
            .map(|entry| entry.1);
        let x87 = self.types.is_float(ty).then_some(ty).filter(|_| is_x87);
        if let ExprKind::Symbol(symbol) = expression.kind
            && let (true, name) = (self.tree[symbol].is_register, self.tree.attributes_of(symbol).assembly_name)
            && !name.is_empty()
            && !constraint.contains(|letter: char| letter.is_ascii_digit())
        {
            let carrier = if self.types.is_float(ty) || size > 8 { vector } else { integer };
            return Some((AsmPlace::Fixed(self.sources.names.text(name).trim_start_matches('%').into()), carrier?));
        }
        if let Ok(number) = constraint.parse::<u32>() {
            let carrier = match outputs.get(number as usize)?.output? {
                ir::Type::I32 | ir::Type::I64 => integer,
                ir::Type::F80 => x87,
                _ => vector,
            };
            return Some((AsmPlace::Tied(number), carrier?));
        }
        constraint.chars().find_map(|letter| match (letter, is_x86) {
            ('r' | 'g' | 'p' | 'X', _) | ('q' | 'R' | 'l', true) => Some((AsmPlace::Integer, integer?)),
            ('x', _) | ('v', true) | ('w', false) => Some((AsmPlace::Vector, vector?)),
            ('t' | 'u', true) => Some((AsmPlace::X87(u8::from(letter == 'u')), x87?)),
            ('Q', true) => Some((AsmPlace::HighByte, integer?)),
            (_, true) => {
                Some((AsmPlace::Fixed(X86_REGISTERS.iter().find(|entry| entry.0 == letter)?.1.into()), integer?))
            }
            _ => None,
        })
    }

    /// Gives the operand and, for a register output, the lvalue that takes it and the type as which it comes.
    fn asm_operand(
        &mut self,
        operand: &AsmOperand,
        constraint: &str,
        outputs: &[ir::AsmOperand],
    ) -> Option<(ir::AsmOperand, Option<(Place, Type)>)> {
        let ty = self.tree[operand.value].ty.unqualified();
        let (is_output, is_input) = (constraint.starts_with(['=', '+']), !constraint.starts_with('='));
        let size = self.types.size(ty) as u32;
        let mut result = ir::AsmOperand { place: AsmPlace::Memory, input: None, output: None, size };
        let register = self.asm_register(operand, constraint, outputs);
        let allows_memory =
            constraint.contains(['m', 'o', 'V', 'g', 'X']) || (!self.is_x86() && constraint.contains('Q'));
        if register.is_none() && allows_memory {
            let place = self.place(operand.value);
            result.input = Some(place.address);
            return place.bits.is_none().then_some((result, None));
        }
        let target = is_output.then(|| self.place(operand.value));
        let value = is_input.then(|| match target {
            Some(place) => self.load(place),
            None => self.value(operand.value),
        });
        if let (None, Some(Rvalue::Scalar(constant))) = (target, value)
            && self.code.ty(constant).is_integer()
            && self.allows_immediate(constraint, self.code.function.op(constant), register.is_some())
        {
            return Some((ir::AsmOperand { place: AsmPlace::Immediate, input: Some(constant), ..result }, None));
        }
        let (place, carrier) = register?;
        result.input =
            value.map(|value| if carrier == ty { value } else { self.reinterpret(value, ty, carrier) }.single());
        if let (AsmPlace::Tied(number), Some(input)) = (&place, result.input)
            && let Some(wanted) = outputs[*number as usize].output.filter(|wanted| wanted.is_integer())
        {
            result.input = Some(self.resize(input, self.types.is_signed(carrier), wanted));
        }
        (result.place, result.output) = (place, is_output.then(|| self.register_type(carrier)));
        Some((result, target.map(|target| (target, carrier))))
    }

    /// Where a register will also do, only a constant that surely fits the instruction is an immediate.
    fn allows_immediate(&self, constraint: &str, value: Op, has_register: bool) -> bool {
        match value {
            Op::Constant(constant) if has_register => constraint.chars().any(|letter| match (letter, self.is_x86()) {
                ('i' | 'n', _) | ('g' | 'e', true) => i32::try_from(constant).is_ok(),
                ('N', true) => u8::try_from(constant).is_ok(),
                _ => false,
            }),
            Op::Constant(_) => constraint.contains(|letter| "inIJKLMNOeZX".contains(letter)),
            Op::Address(..) => !has_register && constraint.contains(['i', 's', 'S', 'X']),
            _ => false,
        }
    }
}
