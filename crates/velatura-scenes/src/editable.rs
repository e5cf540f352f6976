//! Pipelines that follow a shader's edits, and outlive the bad ones.

use crate::validate::Harness;
use crate::{Error, ShaderError};
use std::pin::Pin;
use std::task::{Context, Poll, Waker};
use wgpu::{Device, ShaderModule};

trait Objection: Future<Output = Option<wgpu::Error>> + wgpu::WasmNotSend {}
impl<T: Future<Output = Option<wgpu::Error>> + wgpu::WasmNotSend> Objection for T {}

/// What a device thought of some calls. It is ready at once, except in a browser.
pub(crate) struct Verdict(Pin<Box<dyn Objection>>);

impl Verdict {
    /// Keeps the errors of `create` from the device's handler, which by default panics.
    fn on<T>(device: &Device, create: impl FnOnce() -> T) -> (T, Self) {
        use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
        let [validation, internal, memory] =
            [Validation, Internal, OutOfMemory].map(|filter| device.push_error_scope(filter));
        let created = create();
        let [memory, internal, validation] = [memory, internal, validation].map(wgpu::ErrorScopeGuard::pop);
        let objection = async {
            // wgpu panics on a browser's internal error. `Pipeline::build` turns that into one of validation.
            let internal = if cfg!(target_family = "wasm") { None } else { internal.await };
            memory.await.or(internal).or(validation.await)
        };
        (created, Self(Box::pin(objection)))
    }

    fn poll(&mut self) -> Poll<Option<String>> {
        let objection = self.0.as_mut().poll(&mut Context::from_waker(Waker::noop()));
        objection.map(|error| error.map(|error| error.to_string().trim().to_owned()))
    }

    /// Runs `create`, and fails if the device objects at once.
    pub(crate) fn guard<T>(device: &Device, create: impl FnOnce() -> T) -> Result<T, Error> {
        // A browser only logs such errors, and a scope would hide them.
        if cfg!(target_family = "wasm") {
            return Ok(create());
        }
        let (created, mut verdict) = Self::on(device, create);
        match verdict.poll() {
            Poll::Ready(Some(objection)) => Err(Error::Device(objection)),
            _ => Ok(created),
        }
    }
}

/// How a scene makes its pipelines from a module. `Self` holds what edits leave alone, such as layouts.
pub(crate) trait Recipe {
    type Pipelines;
    const HARNESS: Harness;

    fn build(&self, device: &Device, module: &ShaderModule) -> Self::Pipelines;
}

struct Version<P> {
    source: String,
    pipelines: P,
}

pub(crate) struct Editable<R: Recipe> {
    device: Device,
    recipe: R,
    working: Version<R::Pipelines>,
    waiting: Option<(Version<R::Pipelines>, Verdict)>,
    refusal: Option<ShaderError>,
}

impl<R: Recipe> Editable<R> {
    /// Trusts `source`, which is one of the crate's own.
    pub(crate) fn new(device: &Device, recipe: R, source: &str) -> Self {
        let working = Self::compile(device, &recipe, source);
        Self { device: device.clone(), recipe, working, waiting: None, refusal: None }
    }

    fn compile(device: &Device, recipe: &R, source: &str) -> Version<R::Pipelines> {
        let whole = wgpu::ShaderSource::Wgsl(R::HARNESS.around(source).into());
        let module = device.create_shader_module(wgpu::ShaderModuleDescriptor { label: Some("scene"), source: whole });
        Version { source: source.to_owned(), pipelines: recipe.build(device, &module) }
    }

    pub(crate) fn source(&self) -> &str {
        &self.working.source
    }

    pub(crate) fn set_source(&mut self, source: &str) -> Result<(), ShaderError> {
        // Some editors start a file with a byte order mark.
        let source = source.trim_start_matches('\u{feff}');
        R::HARNESS.check(source)?;
        self.waiting = Some(Verdict::on(&self.device, || Self::compile(&self.device, &self.recipe, source)));
        self.refusal = None;
        self.late_error().map_or(Ok(()), Err)
    }

    pub(crate) fn late_error(&mut self) -> Option<ShaderError> {
        self.settle();
        self.refusal.take()
    }

    pub(crate) fn pipelines(&mut self) -> &R::Pipelines {
        self.settle();
        &self.working.pipelines
    }

    fn settle(&mut self) {
        let Some((edit, mut verdict)) = self.waiting.take() else { return };
        match verdict.poll() {
            Poll::Pending => self.waiting = Some((edit, verdict)),
            Poll::Ready(None) => self.working = edit,
            Poll::Ready(Some(objection)) => {
                let message = format!("the device refused the shader: {objection}");
                self.refusal = Some(ShaderError::at(&edit.source, None, message));
            }
        }
    }
}

/// The three methods of `Scene` that go to an `Editable` in the named field.
macro_rules! edits_go_to {
    ($field:ident) => {
        fn source(&self) -> &str {
            self.$field.source()
        }

        fn set_source(&mut self, wgsl: &str) -> Result<(), $crate::ShaderError> {
            self.$field.set_source(wgsl)
        }

        fn late_error(&mut self) -> Option<$crate::ShaderError> {
            self.$field.late_error()
        }
    };
}
pub(crate) use edits_go_to;
