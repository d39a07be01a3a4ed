//! Orders Java's `BigDecimal`s, in a time that depends on their lengths and not on their scales.

use std::cmp::Ordering;

use super::{Exception, Result};

/// Nearly 10,000 digits. Comparing takes time with the square of this.
const MAX_BYTES: usize = 4096;

/// `magnitude` ÷ 10^`scale`, with a sign.
#[derive(Debug)]
pub(super) struct Decimal {
    /// The number against zero.
    sign: Ordering,
    /// In base 2³², lowest digit first, without leading zeros.
    magnitude: Vec<u32>,
    scale: i32,
}

impl Decimal {
    /// Reads what `Bytes.toBytes` writes: the scale, and then an integer in two's complement.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let Some((scale, integer @ [top, ..])) = bytes.split_first_chunk() else {
            let cause =
                format!("a BigDecimalComparator needs 5 bytes or more, and met {}", bytes.len());
            return Err(Exception::invalid(cause));
        };
        if integer.len() > MAX_BYTES {
            return Err(Exception::unsupported(format!("a BigDecimal of over {MAX_BYTES} bytes")));
        }
        let is_negative = top.cast_signed() < 0;
        let flip = if is_negative { u8::MAX } else { 0 };
        let digit =
            |bytes: &[u8]| bytes.iter().fold(0, |sum, byte| sum << 8 | u32::from(byte ^ flip));
        let mut magnitude: Vec<u32> = integer.rchunks(4).map(digit).collect();
        while magnitude.pop_if(|digit| *digit == 0).is_some() {}
        multiply_add(&mut magnitude, 1, is_negative.into());
        let sign = if is_negative { Ordering::Less } else { magnitude.len().cmp(&0) };
        Ok(Self { sign, magnitude, scale: i32::from_be_bytes(*scale) })
    }

    pub fn compare(&self, other: &Self) -> Ordering {
        self.sign.cmp(&other.sign).then_with(|| match self.sign {
            Ordering::Less => other.compare_magnitude(self),
            Ordering::Equal => Ordering::Equal,
            Ordering::Greater => self.compare_magnitude(other),
        })
    }

    /// Neither may be zero.
    fn compare_magnitude(&self, other: &Self) -> Ordering {
        if self.scale > other.scale {
            return other.compare_magnitude(self).reverse();
        }
        let mut scaled = self.magnitude.clone();
        let mut zeros = other.scale.abs_diff(self.scale);
        // Once it is the longer, more zeros change nothing.
        while zeros > 0 && scaled.len() <= other.magnitude.len() {
            let step = zeros.min(9);
            multiply_add(&mut scaled, 10_u32.pow(step), 0);
            zeros -= step;
        }
        let by_length = scaled.len().cmp(&other.magnitude.len());
        by_length.then_with(|| scaled.iter().rev().cmp(other.magnitude.iter().rev()))
    }
}

fn multiply_add(digits: &mut Vec<u32>, factor: u32, mut carry: u32) {
    for digit in digits.iter_mut() {
        let wide = u64::from(*digit) * u64::from(factor) + u64::from(carry);
        (*digit, carry) = (wide as u32, (wide >> 32) as u32);
    }
    if carry > 0 {
        digits.push(carry);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decimal(integer: i128, scale: i32) -> Decimal {
        Decimal::parse(&[&scale.to_be_bytes()[..], &integer.to_be_bytes()].concat()).unwrap()
    }

    #[test]
    fn order_is_that_of_the_numbers() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..5_000 {
            let left = i128::from(random.i64(..) >> random.u32(..64));
            let (scale, zeros) = (random.i32(-5..5), random.u32(..19));
            let scaled = left * 10_i128.pow(zeros);
            let right =
                if random.bool() { scaled + random.i128(-1..=1) } else { random.i64(..).into() };
            let (coarse, fine) =
                (decimal(left, scale), decimal(right, scale + zeros.cast_signed()));
            assert_eq!(coarse.compare(&fine), scaled.cmp(&right), "{left}e{zeros} and {right}");
            assert_eq!(fine.compare(&coarse), right.cmp(&scaled), "{right} and {left}e{zeros}");
        }
    }

    #[test]
    fn extreme_scales_are_not_multiplied_out() {
        assert!(decimal(1, i32::MIN).compare(&decimal(i128::MAX, i32::MAX)).is_gt());
        assert!(decimal(-1, i32::MIN).compare(&decimal(i128::MIN, i32::MAX)).is_lt());
        assert!(decimal(0, i32::MIN).compare(&decimal(0, i32::MAX)).is_eq());
    }

    #[test]
    fn too_few_or_too_many_bytes_are_refused() {
        assert!(Decimal::parse(&[0; 4]).is_err());
        assert!(Decimal::parse(&[1; 4 + MAX_BYTES]).is_ok());
        assert!(Decimal::parse(&[1; 5 + MAX_BYTES]).is_err());
    }
}
