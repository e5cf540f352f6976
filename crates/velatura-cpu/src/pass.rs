//! The schedule: which steps share one pass over the tiles, so that halves never leave a thread's scratch rows.

use crate::weights::{Op, Step};

/// Steps at one depth, fused.
pub struct Pass<'a> {
    /// The step that makes the input; without one, the input is the depth's codes.
    pub opener: Option<&'a Op>,
    pub block: Option<&'a crate::weights::Block>,
    /// The `Down` or `Head` that reads the halves of the result.
    pub reader: Option<&'a Op>,
    /// The last step before the reader.
    pub step: &'a Step,
}

/// The passes of a network, or what is unusual about the order of its steps.
pub fn passes(steps: &[Step]) -> impl Iterator<Item = Result<Pass<'_>, &'static str>> {
    let mut steps = steps.iter().peekable();
    std::iter::from_fn(move || {
        let mut step = steps.next_if(|step| !matches!(step.op, Op::Head { .. }))?;
        let opener = (!matches!(step.op, Op::Block(_))).then_some(&step.op);
        if opener.is_some() && step.boundary.is_none() {
            step = steps.next_if(|next| matches!(&next.op, Op::Block(block) if block.shift.is_some())).unwrap_or(step);
        }
        let block = if let Op::Block(block) = &step.op { Some(&**block) } else { None };
        if opener.is_none() && block.is_some_and(|block| block.skips_raw) {
            return Some(Err("a block takes the halves of another block or of a boundary, which are not kept"));
        }
        let reader = steps.peek().map(|next| &next.op).filter(|op| matches!(op, Op::Down { .. } | Op::Head { .. }));
        Some(Ok(Pass { opener, block, reader, step }))
    })
}
