//! The grids of the teams of warps in kernels/network/warp_team.cuh.

use super::catalogue::KernelShape;
use super::launch;
use super::program::Call;
use crate::driver::{Geometry, GpuInfo};
use velatura_net::Field;

/// The first windows of a block bring the next one's weights into the cache, up to this many.
const FETCHING_WINDOWS: u32 = 32;

/// The tasks of a block: a column is a warp, and a row is a window.
pub fn tasks(call: &Call, field: Field) -> Geometry {
    Geometry { grid: (call.columns as u32, launch::turns(call, field)), ..Geometry::default() }
}

/// How many of a whole block's `tasks` share the fetching of the next weights.
pub fn fetching_windows(tasks: Geometry) -> u32 {
    tasks.grid.1.min(FETCHING_WINDOWS)
}

/// The launch for a chain of whole blocks, the first of which has these `tasks`. Any number of thread blocks would do.
pub fn team_launch(tasks: Geometry, shape: KernelShape, gpu: &GpuInfo) -> Geometry {
    let (warps, windows) = tasks.grid;
    Geometry {
        grid: (windows.min(gpu.multiprocessors * launch::resident_blocks(shape, gpu).max(1)), 1),
        block: (32 * warps, 1),
        shared_bytes: shape.shared_bytes,
        starts_early: shape.starts_early != 0,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::network::program::{Role, Walk};
    use bytemuck::Zeroable;
    use velatura_net::Size;

    fn device(multiprocessors: u32) -> GpuInfo {
        let (name, capability) = (String::new(), (8, 9));
        GpuInfo { index: 0, name, capability, multiprocessors, shared_bytes: 102_400, memory_bytes: 0, uuid: [0; 16] }
    }

    #[test]
    fn teams_fill_the_device_but_do_not_outnumber_the_windows() {
        let block =
            Call { role: Some(Role::Block), walk: Walk::Windows((0, 0)), columns: 4, depth: 3, ..Call::default() };
        let shape = KernelShape { shared_bytes: 41_088, warpgroups: 1, registers: 255, ..KernelShape::zeroed() };
        let gpu = device(46);
        let launch = |image| team_launch(tasks(&block, Field::of_image(image)), shape, &gpu);
        let launches = [Size::new(33, 33), Size::new(1920, 1080)].map(launch);
        assert_eq!(launches.map(|launch| (launch.grid.0, launch.block.0)), [(25, 128), (92, 128)]);
    }
}
