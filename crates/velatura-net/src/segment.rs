//! Which steps belong together: each block, with the step that makes its input and the one that reads its halves.
//!
//! Between segments only codes need to be kept. Within one, a back end may hold the halves in registers. Every
//! planner starts from this list, and decides only how many kernels a segment takes.

use crate::{Attention, Block, Boundary, CodeMatrix, DEPTHS, HalfMatrix, Network, Op, Step, f16};

/// Steps at one depth that can be done in one pass over its tokens.
#[derive(Clone, Copy, Debug)]
pub struct Segment<'a> {
    /// The depth of its result.
    pub depth: usize,
    /// Where its input comes from.
    pub source: Source<'a>,
    /// Its block. There is none where the source's own result is a boundary, or goes to a global block.
    pub block: Option<&'a Block>,
    /// What else becomes of its result.
    pub sink: Sink<'a>,
    /// The name under which tests compare its codes, if they do.
    pub boundary: Option<Boundary>,
}

/// The input of a segment. All but the first are the [`Op`] of the same name.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "`Op` describes them")]
pub enum Source<'a> {
    /// The codes that the segment before it left, at the same depth.
    Previous,
    Entry {
        adapter: &'a HalfMatrix,
    },
    /// The segment before it has done the pooling, as its [`Sink::Pool`].
    Down {
        widen: Option<&'a CodeMatrix>,
    },
    Up {
        narrow: &'a CodeMatrix,
        span: usize,
        lateral_scale: &'a [f16],
    },
    Rejoin {
        lateral_scale: &'a [f16],
    },
    Surface {
        deep_scale: &'a [f16],
        lateral_scale: &'a [f16],
    },
}

/// What reads a segment's halves before they are rounded to codes.
#[derive(Clone, Copy, Debug)]
pub enum Sink<'a> {
    /// Nothing does.
    Codes,
    /// They are pooled for the next depth, and their codes are this depth's lateral.
    Pool,
    /// They are multiplied by this matrix, which ends the network.
    Head(&'a HalfMatrix),
}

impl Network {
    /// Its steps, grouped into segments. Each way up finds the lateral that a [`Sink::Pool`] left at its depth.
    ///
    /// # Panics
    /// If the steps were edited into an order that no U-net has. No model file can cause that.
    pub fn segments(&self) -> Vec<Segment<'_>> {
        let mut segments: Vec<Segment<'_>> = Vec::new();
        for Step { op, depth, boundary } in &self.steps {
            let source = match op {
                Op::Entry { adapter } => Source::Entry { adapter },
                Op::Down { widen } => {
                    last_block(&mut segments).sink = Sink::Pool;
                    Source::Down { widen: widen.as_ref() }
                }
                Op::Up { narrow, span, lateral_scale } => Source::Up { narrow, span: *span, lateral_scale },
                Op::Rejoin { lateral_scale } => Source::Rejoin { lateral_scale },
                Op::Surface { deep_scale, lateral_scale } => Source::Surface { deep_scale, lateral_scale },
                Op::Block(block) => {
                    add_block(&mut segments, block, *depth, *boundary);
                    continue;
                }
                Op::Head { head } => {
                    last_block(&mut segments).sink = Sink::Head(head);
                    continue;
                }
            };
            segments.push(Segment { depth: *depth, source, block: None, sink: Sink::Codes, boundary: *boundary });
        }
        assert_is_a_u_net(&segments);
        segments
    }
}

/// A block joins the source before it, unless that one's codes must be stored: for a probe to see them, or because a
/// global block takes more than one pass.
fn add_block<'a>(segments: &mut Vec<Segment<'a>>, block: &'a Block, depth: usize, boundary: Option<Boundary>) {
    let is_windowed = matches!(block.attention, Attention::Window { .. });
    match segments.last_mut() {
        Some(open) if is_windowed && open.block.is_none() && open.boundary.is_none() => {
            open.block = Some(block);
            open.boundary = boundary;
        }
        _ => {
            assert!(!block.skips_raw, "a block takes the halves of another block or of a boundary, which are not kept");
            segments.push(Segment { depth, source: Source::Previous, block: Some(block), sink: Sink::Codes, boundary });
        }
    }
}

fn last_block<'s, 'a>(segments: &'s mut [Segment<'a>]) -> &'s mut Segment<'a> {
    segments.last_mut().filter(|last| last.block.is_some()).expect("a block comes before each way down and the head")
}

fn assert_is_a_u_net(segments: &[Segment<'_>]) {
    let mut has_lateral = [false; DEPTHS];
    for &Segment { depth, source, block, sink, .. } in segments {
        if let Source::Up { .. } | Source::Surface { .. } = source {
            assert!(has_lateral[depth], "the way up into depth {depth} had no way down");
        }
        if depth <= 1 && !matches!(source, Source::Down { .. }) {
            assert!(block.is_some(), "a narrow block follows each way into depth {depth}");
        }
        has_lateral[depth] |= matches!(sink, Sink::Pool);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::generate;

    /// The depth and then the parts, such as `1 up+block`.
    fn outline(segment: &Segment<'_>) -> String {
        let source = match segment.source {
            Source::Previous => None,
            Source::Entry { .. } => Some("entry"),
            Source::Down { .. } => Some("down"),
            Source::Up { .. } => Some("up"),
            Source::Rejoin { .. } => Some("rejoin"),
            Source::Surface { .. } => Some("surface"),
        };
        let sink = match segment.sink {
            Sink::Codes => None,
            Sink::Pool => Some("pool"),
            Sink::Head(_) => Some("head"),
        };
        let parts: Vec<_> = [source, segment.block.map(|_| "block"), sink].into_iter().flatten().collect();
        format!("{} {}", segment.depth, parts.join("+"))
    }

    #[test]
    fn only_boundaries_and_global_blocks_part_a_block_from_its_source() {
        let network = generate::small_network_without(12..=18);
        let segments = network.segments();
        let expected = "0 entry+block+pool, 1 down, 1 block, 1 block+pool, 2 down, 2 block, 2 block+pool, \
            3 down, 3 block, 3 block+pool, 4 down, 4 block, 4 block+pool, 5 down, 5 block, 5 block+pool, \
            6 down, 6 block, 5 up, 5 block, 5 block, 4 up+block, 4 block, 3 up+block, 3 block, \
            2 up+block, 2 block, 1 up+block, 1 block, 0 surface+block+head";
        assert_eq!(segments.iter().map(outline).collect::<Vec<_>>().join(", "), expected);
        let boundaries = segments.iter().filter_map(|segment| Some((segment.boundary?, segment.depth)));
        assert!(boundaries.eq(network.boundaries()));
    }
}
