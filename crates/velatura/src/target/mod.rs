//! The devices, the choice among them, and the weights that each has been given.

mod cpu;

pub(crate) use cpu::stand_in;

use crate::{Backend, Error, Model, Precision, Selection};
use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex, PoisonError};
use velatura_frame::{Pipeline, Shape};
use velatura_net::{self as net, Engine, EngineError, Field};

/// A model on one device, in one precision.
pub(crate) trait Target: Send {
    /// The memory that the device has left.
    fn free_bytes(&self) -> Result<u64, EngineError>;
    /// The memory that a pipeline would take of it.
    fn needed_bytes(&self, shape: &Shape) -> u64;
    fn pipeline(&self, shape: Shape) -> Result<Box<dyn Pipeline>, EngineError>;
    fn engine(&self, field: Field) -> Result<Box<dyn Engine>, EngineError>;
}

/// A model's weights as each back end wants them. They are made on first use, and live as long as the model.
#[derive(Default)]
pub(crate) struct Prepared {
    cpu: Cache<net::Precision, velatura_cpu::CpuWeights>,
}

struct Cache<K, V>(Mutex<HashMap<K, Arc<V>>>);

impl<K, V> Default for Cache<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash, V> Cache<K, V> {
    /// The lock is not held over `make`, which uses rayon: a waiting worker could take a job that wants it too.
    fn get(&self, key: K, make: impl FnOnce() -> Result<V, EngineError>) -> Result<Arc<V>, EngineError> {
        let entries = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(value) = entries().get(&key) {
            return Ok(Arc::clone(value));
        }
        let value = Arc::new(make()?);
        Ok(Arc::clone(entries().entry(key).or_insert(value)))
    }
}

/// About what a back end needs for the weights.
fn weight_bytes(model: &Model) -> u64 {
    net::layout::records(model.network().topology).iter().map(|record| record.byte_len() as u64).sum()
}

/// A device, and whether it can be used.
#[derive(Clone, Debug)]
pub struct Device {
    /// Its back end.
    pub backend: Backend,
    /// Its number within the back end.
    pub index: usize,
    /// What it calls itself.
    pub name: String,
    /// Capability, memory or instruction set, in words.
    pub details: String,
    /// The precisions that it offers, the one that `auto` picks first.
    pub precisions: Vec<Precision>,
    /// Why it cannot be used, and what to do.
    pub problem: Option<String>,
}

impl Device {
    /// The precision that `wanted` comes to here, or why this device will not do. Exact is a way of being fast.
    fn offer(&self, wanted: Precision) -> Result<Precision, String> {
        match (&self.problem, self.precisions.first()) {
            (Some(problem), _) => Err(problem.clone()),
            _ if self.precisions.contains(&wanted) => Ok(wanted),
            (_, Some(&usual)) if wanted != Precision::Exact => Ok(usual),
            _ => Err(format!("it does not offer {wanted} precision")),
        }
    }
}

/// Every device, best first. A back end with none has one entry that says why.
pub fn devices() -> Vec<Device> {
    devices_of(Backend::Auto)
}

fn devices_of(backend: Backend) -> Vec<Device> {
    (backend != Backend::Cuda).then(cpu::device).into_iter().collect()
}

pub(crate) fn choose(
    model: &Model,
    backend: Backend,
    precision: Precision,
    index: Option<usize>,
) -> Result<(Box<dyn Target>, Selection), Error> {
    // Whoever names a GPU does not want the CPU in its place.
    let backend = if backend == Backend::Auto && index.is_some() { Backend::Cuda } else { backend };
    first_usable(devices_of(backend), precision, index, |_, precision| {
        let precision = if precision == Precision::Exact { net::Precision::Exact } else { net::Precision::Fast };
        Ok(cpu::open(model, precision))
    })
}

fn first_usable<T>(
    devices: Vec<Device>,
    precision: Precision,
    index: Option<usize>,
    open: impl Fn(&Device, Precision) -> Result<T, EngineError>,
) -> Result<(T, Selection), Error> {
    let wanted = |device: &&Device| device.backend == Backend::Cpu || index.is_none_or(|index| index == device.index);
    let mut passed_over = Vec::new();
    for device in devices.iter().filter(wanted) {
        let opened = |precision| Ok((open(device, precision).map_err(|error| error.to_string())?, precision));
        match device.offer(precision).and_then(opened) {
            Ok((target, precision)) => {
                let (backend, device) = (device.backend, device.name.clone());
                return Ok((target, Selection { backend, precision, device, passed_over }));
            }
            Err(reason) => passed_over.push(format!("{} cannot be used: {reason}", device.name)),
        }
    }
    if passed_over.is_empty() {
        let describe =
            |device: &Device| device.problem.clone().unwrap_or(format!("{} is {}", device.index, device.name));
        let known: Vec<_> = devices.iter().map(describe).collect();
        passed_over.push(format!("there is no GPU {}: {}", index.unwrap_or(0), known.join(", ")));
    }
    Err(Error::Unavailable(passed_over.join("; ")))
}

#[cfg(test)]
mod tests {
    use super::*;
    use Precision::{Auto, Exact, Fast};

    fn gpu(index: usize, precisions: &[Precision], problem: Option<&str>) -> Device {
        let (name, details, problem) = (format!("card {index}"), String::new(), problem.map(String::from));
        Device { backend: Backend::Cuda, index, name, details, precisions: precisions.into(), problem }
    }

    fn pick(devices: &[Device], precision: Precision, index: Option<usize>) -> Result<Selection, Error> {
        let open = |device: &Device, _| if device.index == 9 { Err("it is busy".into()) } else { Ok(()) };
        first_usable(devices.into(), precision, index, open).map(|(_, selection)| selection)
    }

    #[test]
    fn auto_takes_the_first_device_that_will_do_and_says_why_not_the_others() {
        let all = [gpu(0, &[], Some("it is too old")), gpu(9, &[Exact], None), gpu(2, &[Fast], None), cpu::device()];
        let chosen = pick(&all, Auto, None).unwrap();
        assert_eq!((chosen.device.as_str(), chosen.precision), ("card 2", Fast));
        assert_eq!(chosen.passed_over, ["card 0 cannot be used: it is too old", "card 9 cannot be used: it is busy"]);
        let chosen = pick(&all, Exact, None).unwrap();
        assert_eq!((chosen.backend, chosen.precision), (Backend::Cpu, Exact));
        assert_eq!(chosen.passed_over[2], "card 2 cannot be used: it does not offer exact precision");
        assert_eq!(pick(&[cpu::device()], Auto, None).unwrap().precision, Fast);
    }

    #[test]
    fn a_named_gpu_is_used_or_refused() {
        let all = [gpu(0, &[Exact], None), gpu(1, &[Exact, Fast], None)];
        let chosen = pick(&all, Auto, Some(1)).unwrap();
        assert_eq!((chosen.device.as_str(), chosen.precision), ("card 1", Exact));
        assert_eq!(pick(&all, Fast, Some(0)).unwrap().precision, Exact);
        assert_eq!(pick(&all, Auto, Some(5)).unwrap_err().to_string(), "there is no GPU 5: 0 is card 0, 1 is card 1");
    }

    #[test]
    fn weights_are_prepared_once() {
        let cache = Cache::default();
        let first = cache.get(0, || Ok("weights")).unwrap();
        assert!(Arc::ptr_eq(&first, &cache.get(0, || Err("prepared twice".into())).unwrap()));
    }
}
