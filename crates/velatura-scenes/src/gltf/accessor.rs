//! Buffers, their views, and accessors as lists of floats.

use super::files::{self, Files};
use super::{Result, at_most, item, valid};
use gltf::json::accessor::{ComponentType, sparse::Sparse};
use gltf::json::validation::USize64;
use gltf::json::{Accessor, Index, Root, buffer};
use std::borrow::Cow;
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

/// All accessors together. They take a GiB.
const MOST_NUMBERS: u64 = 1 << 28;

/// An accessor's elements. A float holds any index of a vertex, since there are fewer than 2^24.
#[derive(Clone)]
pub(super) struct Numbers {
    pub values: Arc<[f32]>,
    pub width: usize,
}

impl Numbers {
    pub(super) fn count(&self) -> usize {
        self.values.len() / self.width
    }

    /// An element, with `default` for what it lacks or is not finite.
    pub(super) fn get<const N: usize>(&self, index: usize, default: [f32; N]) -> [f32; N] {
        let element = &self.values[index * self.width..][..self.width];
        std::array::from_fn(|i| element.get(i).copied().filter(|x| x.is_finite()).unwrap_or(default[i]))
    }

    pub(super) fn finite(self) -> Result<Self> {
        if self.values.iter().all(|x| x.is_finite()) { Ok(self) } else { Err("a number is not finite".into()) }
    }
}

/// A document with its data, which is read when it is first needed.
pub(super) struct Data<'a> {
    pub root: &'a Root,
    pub files: Files<'a>,
    binary: Option<Cow<'a, [u8]>>,
    buffers: HashMap<usize, Cow<'a, [u8]>>,
    accessors: HashMap<usize, Numbers>,
    numbers: u64,
}

/// How elements lie in a view.
#[derive(Clone, Copy)]
struct Elements {
    component: ComponentType,
    normalized: bool,
    width: usize,
    count: usize,
}

impl Elements {
    fn number(&self, bytes: &[u8]) -> f64 {
        let (value, largest) = match (self.component, bytes) {
            (ComponentType::I8, &[a]) => (f64::from(a as i8), 127.0),
            (ComponentType::I16, &[a, b]) => (i16::from_le_bytes([a, b]).into(), 32767.0),
            (ComponentType::F32, &[a, b, c, d]) => return f32::from_le_bytes([a, b, c, d]).into(),
            _ => {
                let value = bytes.iter().rev().fold(0, |sum, &byte| sum << 8 | u32::from(byte));
                (value.into(), (u32::MAX >> (32 - 8 * bytes.len())).into())
            }
        };
        if self.normalized { (value / largest).max(-1.0) } else { value }
    }
}

impl<'a> Data<'a> {
    pub(super) fn new(root: &'a Root, binary: Option<Cow<'a, [u8]>>, files: Files<'a>) -> Self {
        Self { root, files, binary, buffers: HashMap::new(), accessors: HashMap::new(), numbers: 0 }
    }

    pub(super) fn view(&mut self, index: Index<buffer::View>) -> Result<&[u8]> {
        let view = item(&self.root.buffer_views, index, "buffer view")?;
        let buffer = match self.buffers.entry(view.buffer.value()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let bytes = match &item(&self.root.buffers, view.buffer, "buffer")?.uri {
                    Some(uri) => files::resolve(uri, self.files).map(Cow::Owned),
                    None => self.binary.take().ok_or_else(|| "it has no data".into()),
                };
                new.insert(bytes.map_err(|cause| format!("buffer {}: {cause}", view.buffer))?)
            }
        };
        let rest = usize::try_from(view.byte_offset.unwrap_or_default().0).ok().and_then(|start| buffer.get(start..));
        let bytes = rest.zip(usize::try_from(view.byte_length.0).ok()).and_then(|(rest, length)| rest.get(..length));
        bytes.ok_or_else(|| format!("buffer view {index} ends past its buffer, which has {} bytes", buffer.len()))
    }

    /// An accessor whose elements have one of these numbers of components. It has at least one element.
    pub(super) fn read(&mut self, index: Index<Accessor>, widths: &[usize]) -> Result<Numbers> {
        let numbers = match self.accessors.get(&index.value()) {
            Some(known) => known.clone(),
            None => {
                let accessor = item(&self.root.accessors, index, "accessor")?;
                self.decode(accessor).map_err(|cause| format!("accessor {index}: {cause}"))?
            }
        };
        if !widths.contains(&numbers.width) {
            return Err(format!("accessor {index} has {} components, and {} are needed", numbers.width, widths[0]));
        }
        self.accessors.insert(index.value(), numbers.clone());
        Ok(numbers)
    }

    /// Counts numbers against the limit.
    pub(super) fn spend(&mut self, numbers: u64) -> Result<()> {
        self.numbers = self.numbers.saturating_add(numbers);
        at_most(self.numbers, MOST_NUMBERS, "numbers in its meshes and animations")
    }

    fn decode(&mut self, accessor: &Accessor) -> Result<Numbers> {
        let (width, count) = (valid(&accessor.type_, "type")?.multiplicity(), accessor.count.0);
        self.spend(count.saturating_mul(width as u64))?;
        if count == 0 {
            return Err("it is empty".into());
        }
        let component = valid(&accessor.component_type, "component type")?.0;
        let elements = Elements { component, normalized: accessor.normalized, width, count: count as usize };
        let mut values = match accessor.buffer_view {
            Some(view) => self.elements(view, accessor.byte_offset.unwrap_or_default(), elements, |x| x as f32)?,
            None => vec![0.0; elements.count * width],
        };
        if let Some(sparse) = &accessor.sparse {
            self.replace(sparse, elements, &mut values)?;
        }
        Ok(Numbers { values: values.into(), width })
    }

    fn replace(&mut self, sparse: &Sparse, all: Elements, values: &mut [f32]) -> Result<()> {
        if sparse.count.0 > all.count as u64 {
            return Err("it has more sparse elements than elements".into());
        }
        let some = Elements { count: sparse.count.0 as usize, ..all };
        let component = valid(&sparse.indices.component_type, "sparse component type")?.0;
        let indices = Elements { component, normalized: false, width: 1, ..some };
        let indices = self.elements(sparse.indices.buffer_view, sparse.indices.byte_offset, indices, |x| x as usize)?;
        let changes = self.elements(sparse.values.buffer_view, sparse.values.byte_offset, some, |x| x as f32)?;
        for (index, change) in indices.into_iter().zip(changes.chunks(all.width)) {
            let element = values.chunks_mut(all.width).nth(index).ok_or("a sparse index is past its end")?;
            element.copy_from_slice(change);
        }
        Ok(())
    }

    fn elements<T>(
        &mut self,
        view: Index<buffer::View>,
        offset: USize64,
        elements: Elements,
        convert: impl Fn(f64) -> T,
    ) -> Result<Vec<T>> {
        let (size, stride) =
            (elements.component.size(), item(&self.root.buffer_views, view, "buffer view")?.byte_stride);
        let length = size * elements.width;
        let stride = stride.map(|stride| stride.0).filter(|&stride| stride != 0).unwrap_or(length);
        let bytes = self.view(view)?;
        let rest = usize::try_from(offset.0).ok().and_then(|offset| bytes.get(offset..)).unwrap_or_default();
        let all = rest.windows(length).step_by(stride).take(elements.count);
        if stride < length || all.len() < elements.count {
            return Err(format!("its {} elements do not fit buffer view {view}", elements.count));
        }
        Ok(all.flat_map(|element| element.chunks(size)).map(|bytes| convert(elements.number(bytes))).collect())
    }
}
