//! Compiled kernels and their launches.

use super::Gpu;
use crate::{Error, Result};
use bytemuck::{NoUninit, Pod};
use cudarc::driver::sys::{self, CUfunction_attribute as Attribute};
use cudarc::driver::{CudaContext, CudaStream, result};
use std::ffi::CString;
use std::ptr;
use std::sync::Arc;

/// A loaded fat binary or cubin.
pub struct Module {
    context: Arc<CudaContext>,
    handle: sys::CUmodule,
}

/// A kernel. It keeps its module loaded.
#[derive(Clone)]
pub struct Function {
    module: Arc<Module>,
    handle: sys::CUfunction,
}

// SAFETY: the driver's calls on modules and functions are thread-safe, and each use binds the context first.
unsafe impl Send for Module {}
// SAFETY: as above.
unsafe impl Sync for Module {}
// SAFETY: as above.
unsafe impl Send for Function {}
// SAFETY: as above.
unsafe impl Sync for Function {}

/// The extent of a launch.
#[derive(Clone, Copy, Debug, Default)]
pub struct Geometry {
    /// Blocks in x and y.
    pub grid: (u32, u32),
    /// Threads of a block in x and y.
    pub block: (u32, u32),
    /// Dynamic shared memory of a block.
    pub shared_bytes: u32,
    /// Whether it may start before the previous kernel has ended. It must then run `griddepcontrol.wait` itself.
    pub starts_early: bool,
}

impl Module {
    /// Loads an image.
    ///
    /// # Safety
    /// `image` must be a whole fat binary or cubin: the driver takes its length from its header.
    pub unsafe fn load(gpu: &Gpu, image: &[u8]) -> Result<Arc<Self>> {
        // The driver needs the header aligned, which embedded bytes are not.
        let aligned: Vec<u64> = bytemuck::pod_collect_to_vec(image);
        gpu.context().bind_to_thread()?;
        // SAFETY: the caller vouches for the image, and the driver copies what it keeps.
        let handle = unsafe { result::module::load_data(aligned.as_ptr().cast()) }?;
        Ok(Arc::new(Self { context: gpu.context().clone(), handle }))
    }

    /// The kernel of this name.
    pub fn function(self: &Arc<Self>, name: &str) -> Result<Function> {
        self.context.bind_to_thread()?;
        // SAFETY: the module is loaded.
        let handle = unsafe { result::module::get_function(self.handle, symbol(name)?) }?;
        Ok(Function { module: self.clone(), handle })
    }

    /// The value of the `__constant__` or `__device__` variable of this name.
    pub fn constant<T: Pod>(&self, name: &str) -> Result<T> {
        let (mut address, mut bytes, mut value) = (0, 0, [T::zeroed()]);
        self.context.bind_to_thread()?;
        // SAFETY: the module is loaded, and the driver writes one address and one length.
        unsafe { sys::cuModuleGetGlobal_v2(&mut address, &mut bytes, self.handle, symbol(name)?.as_ptr()) }.result()?;
        if bytes != size_of::<T>() {
            return Err(Error::Unsupported(format!("{name} has {bytes} bytes, so the kernels are out of date")));
        }
        // SAFETY: the variable has the size of a `T`, and any bytes are a valid one.
        unsafe { result::memcpy_dtoh_sync(&mut value, address) }?;
        Ok(value[0])
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        let _alone = super::hold_off_recording();
        if self.context.synchronize().is_ok() {
            // SAFETY: no `Function` is left, and nothing runs.
            let _ = unsafe { result::module::unload(self.handle) };
        }
    }
}

impl Function {
    /// Lets launches use this much dynamic shared memory, and asks for the largest share of L1 to be shared memory, so
    /// that blocks of different kernels can be resident together.
    pub fn allow_shared_bytes(&self, bytes: u32) -> Result<()> {
        self.module.context.bind_to_thread()?;
        for (attribute, value) in [
            (Attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, bytes as i32),
            (Attribute::CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, 100),
        ] {
            // SAFETY: the function's module is loaded.
            unsafe { result::function::set_function_attribute(self.handle, attribute, value) }?;
        }
        Ok(())
    }

    /// Enqueues the kernel.
    ///
    /// # Safety
    /// The kernel must take one parameter laid out as `A`, and stay within live device memory with these arguments.
    pub unsafe fn launch<A: NoUninit>(&self, stream: &CudaStream, geometry: Geometry, args: A) -> Result<()> {
        // SAFETY: the stream is live, and the caller vouches for the rest.
        unsafe { self.launch_on(stream.cu_stream(), geometry, args) }
    }

    /// The same for blocks that wait for each other: they all run at once, or the driver refuses the launch.
    ///
    /// # Safety
    /// As for [`Self::launch`].
    pub unsafe fn launch_together<A: NoUninit>(&self, stream: &CudaStream, geometry: Geometry, args: A) -> Result<()> {
        // SAFETY: the stream is live, and the caller vouches for the rest.
        unsafe { self.launch_with(stream.cu_stream(), geometry, args, true) }
    }

    /// # Safety
    /// As for [`Self::launch`], and `stream` must be live.
    pub(crate) unsafe fn launch_on<A: NoUninit>(
        &self,
        stream: sys::CUstream,
        geometry: Geometry,
        args: A,
    ) -> Result<()> {
        // SAFETY: the caller vouches for it.
        unsafe { self.launch_with(stream, geometry, args, false) }
    }

    /// # Safety
    /// As for [`Self::launch_on`].
    unsafe fn launch_with<A: NoUninit>(
        &self,
        stream: sys::CUstream,
        geometry: Geometry,
        mut args: A,
        is_cooperative: bool,
    ) -> Result<()> {
        let together = sys::CUlaunchAttribute {
            id: sys::CUlaunchAttributeID::CU_LAUNCH_ATTRIBUTE_COOPERATIVE,
            pad: [0; 4],
            value: sys::CUlaunchAttributeValue { cooperative: 1 },
        };
        let early = sys::CUlaunchAttribute {
            id: sys::CUlaunchAttributeID::CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
            pad: [0; 4],
            value: sys::CUlaunchAttributeValue { programmaticStreamSerializationAllowed: 1 },
        };
        let wanted = [is_cooperative.then_some(together), geometry.starts_early.then_some(early)];
        let mut attributes: Vec<_> = wanted.into_iter().flatten().collect();
        let config = sys::CUlaunchConfig {
            gridDimX: geometry.grid.0,
            gridDimY: geometry.grid.1,
            gridDimZ: 1,
            blockDimX: geometry.block.0,
            blockDimY: geometry.block.1,
            blockDimZ: 1,
            sharedMemBytes: geometry.shared_bytes,
            hStream: stream,
            numAttrs: attributes.len() as u32,
            attrs: attributes.as_mut_ptr(),
        };
        let mut parameters = [ptr::from_mut(&mut args).cast()];
        self.module.context.bind_to_thread()?;
        // SAFETY: the driver copies the configuration and the parameter; the caller vouches for the rest.
        Ok(unsafe { sys::cuLaunchKernelEx(&config, self.handle, parameters.as_mut_ptr(), ptr::null_mut()) }.result()?)
    }
}

fn symbol(name: &str) -> Result<CString> {
    CString::new(name).map_err(|_| Error::Unsupported(format!("{name:?} is no symbol")))
}
