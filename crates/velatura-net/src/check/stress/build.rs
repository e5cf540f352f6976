//! Making a case: a test model whose parameters are then overwritten role by role.

use super::Case;
use crate::check::trace::Codes;
use crate::layout::Role;
use crate::number::{quantise, round};
use crate::{Attention, CodeMatrix, Expert, Feed, Field, HalfMatrix, LANES, Network, Op, Size, Step};
use crate::{channels, f16, generate};
use std::sync::Arc;

/// The code nearest to `value`.
pub fn code(value: f64) -> u8 {
    quantise(round(value))
}

/// Random bits that depend on nothing but two numbers.
#[derive(Clone, Copy)]
pub struct Dice(u64);

impl Dice {
    pub fn new(a: usize, b: usize) -> Self {
        Self(a as u64).roll(b)
    }

    /// Other bits, for another choice about the same thing.
    pub fn roll(self, salt: usize) -> Self {
        let z = (self.0 ^ (salt as u64).rotate_left(32)).wrapping_add(1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        let z = (z ^ (z >> 32)).wrapping_mul(0xD6E8_FEB8_6659_FD93);
        Self(z ^ (z >> 32))
    }

    pub fn below(self, count: usize) -> usize {
        ((self.0 >> 8) % count as u64) as usize
    }

    pub fn sign(self) -> f64 {
        if self.0 & 1 == 0 { 1.0 } else { -1.0 }
    }

    /// One of `magnitudes`, with either sign.
    pub fn signed(self, magnitudes: &[f64]) -> f64 {
        self.sign() * magnitudes[self.below(magnitudes.len())]
    }

    /// A code of either sign whose magnitude's code is in `range`.
    pub fn code(self, range: std::ops::RangeInclusive<u8>) -> u8 {
        (range.start() + self.below(range.len()) as u8) | (self.0 as u8) << 7
    }

    /// A half of either sign whose magnitude is at most `most`, with every exponent as likely.
    pub fn half(self, most: f64) -> f64 {
        self.sign() * f16::from_bits(self.below(usize::from(round(most).to_bits()) + 1) as u16).to_f64()
    }
}

/// One value of a boundary.
pub struct Site {
    /// Whether the boundary is kept as a lateral.
    pub lateral: bool,
    /// The same for every channel of the token.
    pub token: Dice,
    pub channel: usize,
    pub dice: Dice,
}

enum Parameter<'a> {
    Codes(&'a mut CodeMatrix),
    Halves(&'a mut HalfMatrix),
    Vector(&'a mut [f16]),
}

#[derive(Clone)]
pub struct Draft {
    network: Network,
    field: Field,
    lanes: Vec<f16>,
    injected: Codes,
    /// Whether edits leave the steps from `Surface` on as they are.
    spare_end: bool,
}

impl Draft {
    /// The small test model with two of its global blocks, so that one of them has a boundary before it.
    pub fn typical() -> Self {
        let network = generate::small_network_without(12..=17);
        let field = Field::for_tests(Size::new(24, 16));
        let lanes = generate::lanes(field, generate::DEFAULT_SEED);
        Self { network, field, lanes, injected: Codes::new(), spare_end: false }
    }

    /// Replaces everything below `depth` by a `Rejoin`.
    pub fn shallow(mut self, depth: usize) -> Self {
        for step in self.network.steps.iter_mut().filter(|step| step.depth == depth) {
            if let Op::Up { narrow, .. } = &mut step.op {
                narrow.fill(|_, _| 0);
            }
        }
        Self { network: self.network.without_dead_depths(), ..self }
    }

    /// Keeps later edits from the last block, whose `raw` must stay finite for the head to be specified.
    pub fn sparing_the_end(self) -> Self {
        Self { spare_end: true, ..self }
    }

    fn edit(mut self, roles: &[Role], edit: impl Fn(Dice, Parameter<'_>)) -> Self {
        let kept = self.network.steps.len() - if self.spare_end { 3 } else { 0 };
        let all = self.network.steps[..kept].iter_mut().flat_map(parameters).enumerate();
        all.filter(|(_, (role, _))| roles.contains(role))
            .for_each(|(i, (_, parameter))| edit(Dice::new(i, 0), parameter));
        self
    }

    /// Sets the code matrices of `roles` by input, output and chance.
    pub fn codes(self, roles: &[Role], weight: impl Fn(usize, usize, Dice) -> u8) -> Self {
        self.edit(roles, |dice, parameter| {
            if let Parameter::Codes(matrix) = parameter {
                matrix.fill(|input, output| weight(input, output, dice.roll(input << 12 | output)));
            }
        })
    }

    /// Loads the code matrices of `roles` from stored bytes, which may be NaN codes.
    pub fn stored(self, roles: &[Role], byte: impl Fn(Dice) -> u8) -> Self {
        self.edit(roles, |dice, parameter| {
            if let Parameter::Codes(matrix) = parameter {
                let bytes: Vec<_> = (0..matrix.inputs() * matrix.outputs()).map(|i| byte(dice.roll(i))).collect();
                *matrix = CodeMatrix::unpack(&bytes, matrix.inputs(), matrix.outputs());
            }
        })
    }

    /// Sets the halves of `roles` by input, output and chance. A vector's index counts as both.
    pub fn halves(self, roles: &[Role], value: impl Fn(usize, usize, Dice) -> f64) -> Self {
        self.edit(roles, |dice, parameter| {
            let half = |input: usize, output: usize| round(value(input, output, dice.roll(input << 12 ^ output)));
            match parameter {
                Parameter::Halves(matrix) => matrix.fill(half),
                Parameter::Vector(vector) => vector.iter_mut().enumerate().for_each(|(i, slot)| *slot = half(i, i)),
                Parameter::Codes(_) => {}
            }
        })
    }

    /// Sets the lanes by lane number, the pixel's chance and the lane's own.
    pub fn lanes(self, value: impl Fn(usize, Dice, Dice) -> f64) -> Self {
        let lane = |i| round(value(i % LANES, Dice::new(i / LANES, 1), Dice::new(i, 2)));
        Self { lanes: (0..self.lanes.len()).map(lane).collect(), ..self }
    }

    /// Has the probe overwrite every boundary.
    pub fn inject(self, code: impl Fn(Site) -> u8) -> Self {
        let boundary = |(index, pair): (usize, &[Step])| {
            let (count, lateral) = (channels(pair[0].depth), matches!(pair[1].op, Op::Down { .. } | Op::Rejoin { .. }));
            let site = |i| Site {
                lateral,
                token: Dice::new(index, i / count),
                channel: i % count,
                dice: Dice::new(index, i).roll(3),
            };
            Some((pair[0].boundary?, (0..self.field.at(pair[0].depth).area() * count).map(site).map(&code).collect()))
        };
        Self { injected: self.network.steps.windows(2).enumerate().filter_map(boundary).collect(), ..self }
    }

    pub fn finish(self, name: &'static str) -> Case {
        Case { name, network: Arc::new(self.network), field: self.field, lanes: self.lanes, injected: self.injected }
    }
}

fn parameters(step: &mut Step) -> Vec<(Role, Parameter<'_>)> {
    use Parameter::{Codes, Halves, Vector};
    let block = match &mut step.op {
        Op::Entry { adapter } => return vec![(Role::Adapter, Halves(adapter))],
        Op::Block(block) => &mut **block,
        Op::Down { widen } => return widen.iter_mut().map(|widen| (Role::Widen, Codes(widen))).collect(),
        Op::Up { narrow, lateral_scale, .. } => {
            return vec![(Role::Narrow, Codes(narrow)), (Role::LateralScale, Vector(lateral_scale))];
        }
        Op::Rejoin { lateral_scale } => return vec![(Role::LateralScale, Vector(lateral_scale))],
        Op::Surface { deep_scale, lateral_scale } => {
            return vec![(Role::DeepScale, Vector(deep_scale)), (Role::LateralScale, Vector(lateral_scale))];
        }
        Op::Head { head } => return vec![(Role::Head, Halves(head))],
    };
    let mut all = vec![
        (Role::FfnSkip, Vector(&mut block.ffn_skip)),
        (Role::Qkv, Codes(&mut block.qkv)),
        (Role::Scales, Vector(&mut block.scales)),
        (Role::Project, Codes(&mut block.project)),
        (Role::AttnSkip, Vector(&mut block.attn_skip)),
    ];
    if let Attention::Window { prior, .. } = &mut block.attention {
        all.push((Role::Prior, Vector(prior)));
    }
    let (entry, experts, merge) = match &mut block.feed {
        Feed::Narrow(expert) | Feed::Global(expert) => (None, std::slice::from_mut(expert), None),
        Feed::Experts { experts, merge } => (None, &mut experts[..], Some(merge)),
        Feed::Branches { entry, branches, merge } => (Some(entry), &mut branches[..], Some(merge)),
    };
    all.extend(entry.map(|entry| (Role::Entry, Codes(entry))));
    all.extend(merge.map(|merge| (Role::Merge, Codes(merge))));
    for Expert { expand, contract } in experts {
        all.extend([(Role::Expand, Codes(expand)), (Role::Contract, Codes(contract))]);
    }
    all
}
