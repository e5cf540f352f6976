//! Whether a field's tensors are within a device's limits, before anything is allocated.

use super::WgpuWeights;
use super::kernels::Kernel;
use crate::dispatch;
use crate::error::Result;
use velatura_net::Field;

impl WgpuWeights {
    /// Each tensor must fit a buffer, and a band of it a binding. Global attention binds the whole of its input.
    pub(crate) fn admit(&self, field: Field) -> Result<()> {
        let (gpu, tensors) = (self.gpu(), &self.program.tensors);
        for tensor in tensors {
            gpu.admit_buffer("a tensor", tensor.bytes(field))?;
            dispatch::bindable_eights(gpu, tensor.row_bytes(field))?;
        }
        let global = self.program.launches.iter().filter(|launch| launch.kernel == Kernel::GlobalAttention);
        let mut inputs = global.filter_map(|launch| launch.tensors[0]);
        inputs.try_for_each(|id| gpu.admit_binding("a global block's keys", tensors[id].bytes(field)))
    }
}
