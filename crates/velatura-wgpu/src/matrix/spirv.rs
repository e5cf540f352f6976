//! Sets a module's specialisation constants, which wgpu does not do for SPIR-V.

const HEADER_WORDS: usize = 5;
const OP_SPEC_CONSTANT: u32 = 50;
const OP_DECORATE: u32 = 71;
const SPEC_ID: u32 = 1;

/// The module with `values[id]` as the default of each 32-bit constant.
pub fn specialised(module: &[u8], values: &[u32]) -> Vec<u32> {
    let mut words: Vec<_> = module.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes)).collect();
    // Decorations come before what they decorate.
    let (mut at, mut constants) = (HEADER_WORDS, Vec::new());
    while let Some(&first) = words.get(at) {
        let (opcode, end) = (first & 0xffff, at + (first as usize >> 16).max(1));
        match (opcode, &mut words[at + 1..end]) {
            (OP_DECORATE, &mut [target, SPEC_ID, id]) => constants.push((target, values[id as usize])),
            (OP_SPEC_CONSTANT, [_, result, default]) => {
                *default = constants.iter().find(|(target, _)| target == result).map_or(*default, |&(_, value)| value);
            }
            _ => {}
        }
        at = end;
    }
    words
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_defaults_of_decorated_constants_change() {
        let module = |first: u32, second: u32| {
            let decorations = [[0x4_0047, 7, 1, 1], [0x4_0047, 8, 1, 0], [0x4_0047, 9, 33, 0]];
            let constants = [[0x4_0032, 2, 7, first], [0x4_0032, 2, 8, second], [0x4_002b, 2, 9, 5]];
            [&[0x0723_0203, 0, 0, 10, 0], decorations.as_flattened(), constants.as_flattened()].concat()
        };
        let bytes: Vec<_> = module(1, 2).into_iter().flat_map(u32::to_le_bytes).collect();
        assert_eq!(super::specialised(&bytes, &[30, 40]), module(40, 30));
    }
}
