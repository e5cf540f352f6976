//! The GPU's time for a frame, read without waiting.

use crate::commands::Pool;
use crate::hooks::device::Device;
use ash::prelude::VkResult;
use ash::vk;
use std::sync::Arc;

/// Two timestamps. It must not be dropped while its commands are pending.
pub struct Clock {
    device: Arc<Device>,
    stamps: vk::QueryPool,
    pool: Pool,
    /// To submit before the work, and after it.
    pub commands: [vk::CommandBuffer; 2],
    /// Nanoseconds a tick, and the bits of a timestamp that count.
    period: f32,
    mask: u64,
}

impl Clock {
    /// None if the family keeps no time.
    ///
    /// # Safety
    /// The device must have a graphics queue of this family, and outlive the clock.
    pub unsafe fn new(device: &Arc<Device>, family: u32) -> VkResult<Option<Self>> {
        let bits = device.families.iter().find(|(index, _)| *index == family).map(|(_, own)| own.timestamp_valid_bits);
        let Some(bits @ 1..) = bits else { return Ok(None) };
        let two = vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP).query_count(2);
        let after_all = vk::PipelineStageFlags::BOTTOM_OF_PIPE;
        // SAFETY: the caller vouches for the family, and the queries are reset before they are written.
        unsafe {
            let limits = device.instance.raw.get_physical_device_properties(device.physical).limits;
            let mut this = Self {
                pool: Pool::new(device, family)?,
                stamps: device.raw.create_query_pool(&two, None)?,
                device: device.clone(),
                commands: Default::default(),
                period: limits.timestamp_period,
                mask: u64::MAX >> (u64::BITS - bits),
            };
            let stamps = this.stamps;
            let start = this.pool.record(|raw, buffer| {
                raw.cmd_reset_query_pool(buffer, stamps, 0, 2);
                raw.cmd_write_timestamp(buffer, after_all, stamps, 0);
            })?;
            let stop = this.pool.record(|raw, buffer| raw.cmd_write_timestamp(buffer, after_all, stamps, 1))?;
            this.commands = [start, stop];
            Ok(Some(this))
        }
    }

    /// # Safety
    /// Both commands must have run, and neither be pending.
    pub unsafe fn milliseconds(&self) -> Option<f32> {
        let mut ticks = [0_u64; 2];
        // SAFETY: the caller vouches that the queries were reset and written.
        unsafe { self.device.raw.get_query_pool_results(self.stamps, 0, &mut ticks, vk::QueryResultFlags::TYPE_64) }
            .ok()?;
        Some((ticks[1].wrapping_sub(ticks[0]) & self.mask) as f32 * self.period / 1e6)
    }
}

impl Drop for Clock {
    fn drop(&mut self) {
        // SAFETY: its owner has waited for its commands.
        unsafe { self.device.raw.destroy_query_pool(self.stamps, None) };
    }
}
