//! A dense `[y][x][channel]` tensor.

use crate::Size;
use rayon::prelude::*;

pub struct Tensor<T> {
    pub size: Size,
    pub channels: usize,
    pub values: Vec<T>,
}

impl<T: Send + Sync> Tensor<T> {
    pub fn new(size: Size, channels: usize, values: Vec<T>) -> Self {
        assert_eq!(values.len(), size.area() * channels, "the values of a {size} tensor of {channels} channels");
        Self { size, channels, values }
    }

    /// Computes every token from its position, in parallel.
    pub fn from_fn(size: Size, token: impl Fn(usize, usize) -> Vec<T> + Sync) -> Self {
        let tokens = (0..size.area()).into_par_iter().flat_map_iter(|i| token(i % size.width, i / size.width));
        let values: Vec<T> = tokens.collect();
        Self::new(size, values.len() / size.area(), values)
    }

    pub fn at(&self, x: usize, y: usize) -> &[T] {
        &self.values[(y * self.size.width + x) * self.channels..][..self.channels]
    }

    pub fn map<U: Send + Sync>(&self, token: impl Fn(&[T]) -> Vec<U> + Sync) -> Tensor<U> {
        Tensor::from_fn(self.size, |x, y| token(self.at(x, y)))
    }
}
