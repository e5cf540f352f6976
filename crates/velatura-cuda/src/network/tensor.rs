//! The order of a tensor's codes in device memory; kernels/network/tensor.cuh is the device's side of this.

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;
use velatura_net::{DEPTHS, Field};

/// The size of a depth in tokens, and how they form tiles of 16.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Level {
    pub width: u32,
    pub height: u32,
    row_major: u32,
}

/// The slot, within its tile, of row 0 of `lane`. Row 1 is the next.
pub fn first_slot(lane: usize) -> usize {
    lane / 4 % 2 * 8 + ((lane / 4) & 6)
}

/// The channel, within its group of 16, that a product takes at position `k`.
pub fn channel_at(k: usize) -> usize {
    // A lane's four codes are its pair of the first 8 channels, and then its pair of the second 8.
    let (lane, eight, member) = (k / 4, k / 2 % 2, k % 2);
    8 * eight + 2 * lane + member
}

impl Level {
    pub fn new(field: Field, depth: usize) -> Self {
        let size = field.at(depth);
        Self { width: size.width as u32, height: size.height as u32, row_major: (depth == DEPTHS - 1).into() }
    }

    pub fn tokens(self) -> usize {
        self.width as usize * self.height as usize
    }
}

/// Converts between `[y][x][channel]` and the device's order.
pub struct Order {
    level: Level,
    channels: usize,
    /// Depth 0 lies over the lanes, so pairs of its tokens keep their pixels' places.
    over_lanes: bool,
}

impl Order {
    pub fn new(field: Field, depth: usize) -> Self {
        Self { level: Level::new(field, depth), channels: velatura_net::channels(depth), over_lanes: depth == 0 }
    }

    pub fn bytes(&self) -> usize {
        self.level.tokens() * self.channels
    }

    pub fn to_plain(&self, device: &[u8]) -> Vec<u8> {
        let mut plain = vec![0; device.len()];
        let places = self.places();
        plain.par_chunks_mut(places.len()).zip(device.par_chunks(places.len())).for_each(|(plain, device)| {
            places.iter().zip(device).for_each(|(&place, &code)| plain[place] = code);
        });
        plain
    }

    pub fn to_device(&self, plain: &[u8]) -> Vec<u8> {
        let mut device = vec![0; plain.len()];
        let places = self.places();
        device.par_chunks_mut(places.len()).zip(plain.par_chunks(places.len())).for_each(|(device, plain)| {
            places.iter().zip(device).for_each(|(&place, code)| *code = plain[place]);
        });
        device
    }

    /// For each device byte of a band of four lines, where it is in the plain band.
    fn places(&self) -> Vec<usize> {
        let (width, slabs) = (self.level.width as usize, self.channels / 32);
        let place = |byte: usize| {
            let (word, lane, slab, tile) = (byte / 4 % 4, byte / 16 % 32, byte / 512 % slabs, byte / 512 / slabs);
            let slot = first_slot(lane) + word % 2;
            let token = if self.over_lanes {
                byte / 64 * 2 + word % 2
            } else if self.level.row_major != 0 {
                16 * tile + slot
            } else {
                slot / 4 * width + 4 * tile + slot % 4
            };
            token * self.channels + 32 * slab + word / 2 * 16 + channel_at(lane % 4 * 4 + byte % 4)
        };
        (0..4 * width * self.channels).map(place).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use velatura_net::Size;

    #[test]
    fn every_depth_has_a_one_to_one_order() {
        for depth in 0..DEPTHS {
            let order = Order::new(Field::of_image(Size::new(333, 517)), depth);
            let mut places = order.places();
            places.sort_unstable();
            assert!(places.iter().copied().eq(0..places.len()), "depth {depth}");
            let plain: Vec<u8> = (0..order.bytes()).map(|i| (i % 251) as u8).collect();
            assert!(order.to_plain(&order.to_device(&plain)) == plain, "depth {depth}");
        }
    }
}
