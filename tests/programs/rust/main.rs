// SPDX-License-Identifier: GPL-2.0-only
// Generics, closures, iterators and trait objects, with lopsided branches for a profile to find.
use std::collections::BTreeMap;

trait Rule {
    fn apply(&self, value: u32) -> u32;
}

struct Scramble(u32);
struct Fold;

impl Rule for Scramble {
    fn apply(&self, value: u32) -> u32 {
        value.wrapping_mul(self.0).rotate_left(5)
    }
}

impl Rule for Fold {
    fn apply(&self, value: u32) -> u32 {
        value ^ value >> 13
    }
}

enum Token {
    Number(u32),
    Word(usize),
    Break,
}

fn classify(value: u32) -> Token {
    if value >> 26 < 1 {
        Token::Break
    } else if value >> 26 < 4 {
        Token::Word(value.to_string().len())
    } else {
        Token::Number(value >> 7)
    }
}

#[inline(never)]
fn digest<I: Iterator<Item = Token>>(tokens: I, seen: &mut BTreeMap<usize, u32>) -> u32 {
    let mut sum = 0u32;
    for token in tokens {
        match token {
            Token::Break => sum = sum.reverse_bits() / (seen.len() as u32 + 1),
            Token::Word(len) => *seen.entry(len).or_default() += 1,
            Token::Number(number) => sum = sum.wrapping_add(number),
        }
    }
    sum
}

fn main() {
    let rounds: u32 = std::env::args().nth(1).unwrap().parse().unwrap();
    let rules: Vec<Box<dyn Rule>> = (1..33u32)
        .map(|i| -> Box<dyn Rule> {
            if i % 16 == 0 {
                Box::new(Fold)
            } else {
                Box::new(Scramble(2 * i + 0x9e37_79b1))
            }
        })
        .collect();
    let mut seen = BTreeMap::new();
    let mut state = 1u32;

    for round in 0..rounds {
        let values = rules.iter().map(|rule| rule.apply(state.wrapping_add(round)));
        state = digest(values.map(classify), &mut seen) | 1;
    }
    println!("checksum {:08x}", state ^ seen.values().sum::<u32>());
}
