//! Floating-point numbers of every size, printed exactly as `printf` would.

use tabcc_platform::float::Format;

enum Magnitude {
    /// An integer times a power of two.
    Finite(u128, i32),
    Infinite,
    NotANumber(u128),
}

pub struct Real {
    is_negative: bool,
    magnitude: Magnitude,
    /// How many digits tell one number of its format from the next.
    pub precision: usize,
}

/// Decimal digits, with the power of ten of the first.
struct Decimal(Vec<u8>, i32);

/// The widths of the stored fraction and of the exponent, and whether the leading one is stored.
fn layout(format: Option<Format>) -> (u32, u32, bool) {
    match format {
        None => (10, 5, false),
        Some(Format::Single) => (23, 8, false),
        Some(Format::Double) => (52, 11, false),
        Some(Format::Extended) => (64, 15, true),
        Some(Format::Quad) => (112, 15, false),
    }
}

impl Decimal {
    fn new(mantissa: u128, exponent: i32) -> Decimal {
        // Dividing by two is multiplying by five and moving the point. The lowest digit is first for now.
        let (factor, most): (u64, u32) = if exponent < 0 { (5, 25) } else { (2, 59) };
        let mut digits: Vec<u8> = mantissa.to_string().bytes().rev().map(|digit| digit - b'0').collect();
        let mut left = exponent.unsigned_abs();
        while left > 0 && mantissa != 0 {
            let (multiplier, mut carry) = (factor.pow(left.min(most)), 0);
            for digit in &mut digits {
                carry += u64::from(*digit) * multiplier;
                (*digit, carry) = ((carry % 10) as u8, carry / 10);
            }
            digits.extend(
                std::iter::successors(Some(carry), |rest| Some(rest / 10))
                    .take_while(|&rest| rest > 0)
                    .map(|rest| (rest % 10) as u8),
            );
            left -= left.min(most);
        }
        digits.reverse();
        let power = if mantissa == 0 { 0 } else { digits.len() as i32 - 1 + exponent.min(0) };
        Decimal(digits, power)
    }

    /// To a number of digits, with ties to even.
    fn round(self, count: i32) -> Decimal {
        let Decimal(mut digits, power) = self;
        let Ok(count) = usize::try_from(count) else { return Decimal(Vec::new(), 0) };
        let cut = digits.split_off(count.min(digits.len()));
        let is_odd = digits.last().is_some_and(|digit| digit % 2 == 1);
        if !matches!(cut[..], [first, ref rest @ ..] if first > 5 || first == 5 && (is_odd || rest.iter().any(|&digit| digit > 0)))
        {
            return Decimal(digits, power);
        }
        let Some(last) = digits.iter().rposition(|&digit| digit < 9) else { return Decimal(vec![1], power + 1) };
        digits.truncate(last + 1);
        digits[last] += 1;
        Decimal(digits, power)
    }

    /// Writes the digit of `10^units` before the point, and `decimals` after it.
    fn write(&self, units: i32, decimals: usize) -> String {
        let digit = |power: i32| {
            char::from(b'0' + usize::try_from(self.1 - power).ok().and_then(|at| self.0.get(at)).unwrap_or(&0))
        };
        let whole = (units..=self.1.max(units)).rev().map(digit);
        whole
            .chain((decimals > 0).then_some('.'))
            .chain((1..=decimals as i32).map(|place| digit(units - place)))
            .collect()
    }
}

impl Real {
    /// With no format, it is a `_Float16`.
    pub fn decode(bits: u128, format: Option<Format>) -> Real {
        let (fraction_bits, exponent_bits, stores_one) = layout(format);
        let (fraction, highest) = (bits & ((1 << fraction_bits) - 1), (1 << exponent_bits) - 1);
        let (exponent, point) = ((bits >> fraction_bits) as i32 & highest, fraction_bits - u32::from(stores_one));
        let magnitude = match exponent == highest {
            true if fraction & ((1 << point) - 1) == 0 => Magnitude::Infinite,
            true => Magnitude::NotANumber(fraction),
            false => {
                let one = u128::from(exponent != 0 && !stores_one) << point;
                Magnitude::Finite(fraction | one, exponent.max(1) - highest / 2 - point as i32)
            }
        };
        let precision = if stores_one { 21 } else { (point as usize + 1) * 30103 / 100_000 + 2 };
        Real { is_negative: bits >> (fraction_bits + exponent_bits) & 1 != 0, magnitude, precision }
    }

    /// `style` is `e`, `f` or `g`.
    pub fn format(&self, style: char, precision: usize) -> String {
        let sign = if self.is_negative { "-" } else { "" };
        let decimal = match self.magnitude {
            Magnitude::Finite(mantissa, exponent) => Decimal::new(mantissa, exponent),
            Magnitude::Infinite => return format!("{sign}inf"),
            Magnitude::NotANumber(fraction) => return format!("{sign}nan({fraction:#x})"),
        };
        let digits = match style {
            'f' => decimal.1 + 1 + precision as i32,
            'e' => precision as i32 + 1,
            _ => precision.max(1) as i32,
        };
        let decimal = decimal.round(digits);
        let has_exponent = style == 'e' || style == 'g' && !(-4..digits).contains(&decimal.1);
        let units = if has_exponent { decimal.1 } else { 0 };
        let text =
            decimal.write(units, if style == 'g' { (digits - 1 - decimal.1 + units) as usize } else { precision });
        let text =
            if style == 'g' && text.contains('.') { text.trim_end_matches('0').trim_end_matches('.') } else { &text };
        if has_exponent { format!("{sign}{text}e{units:+03}") } else { format!("{sign}{text}") }
    }
}
