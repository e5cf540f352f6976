//! What `bench` found, as text and as JSON.

use serde::{Deserialize, Serialize};
use std::fmt;
use std::time::Duration;
use velatura::Model;
use velatura_net::{Field, Size};

/// One run of the command. `--compare` reads this from other versions, so every field has a default.
#[derive(Serialize, Deserialize, Default)]
#[serde(default)]
pub struct Report {
    pub version: String,
    pub model: String,
    pub full: bool,
    pub sizes: Vec<Row>,
    pub error: Option<String>,
}

/// One size.
#[derive(Serialize, Deserialize, Default)]
#[serde(default)]
pub struct Row {
    pub size: String,
    pub field: String,
    pub backend: String,
    pub device: String,
    pub precision: String,
    pub network: Times,
    pub with_transfers: Option<Times>,
    pub wall: Option<Times>,
    pub stream_ms: Option<f64>,
    pub tflops: f64,
    pub activation_bytes: Option<u64>,
    pub total_bytes: Option<u64>,
    pub profile: Vec<Kernel>,
    pub checks: Vec<String>,
    /// Of every frame, warm-up included.
    pub frame_hashes: Vec<String>,
}

#[derive(Serialize, Deserialize, Default)]
pub struct Times {
    pub min_ms: f64,
    pub median_ms: f64,
    pub samples_ms: Vec<f64>,
}

#[derive(Serialize, Deserialize, Debug, PartialEq)]
pub struct Kernel {
    pub name: String,
    pub launches: usize,
    pub ms: f64,
}

pub fn milliseconds(duration: Duration) -> f64 {
    duration.as_nanos() as f64 / 1e6
}

impl Times {
    pub fn new(samples_ms: impl Iterator<Item = f64>) -> Self {
        let samples_ms: Vec<_> = samples_ms.collect();
        let mut sorted = samples_ms.clone();
        sorted.sort_by(f64::total_cmp);
        let Some(&min_ms) = sorted.first() else { return Self::default() };
        Self { min_ms, median_ms: sorted[(sorted.len() - 1) / 2].midpoint(sorted[sorted.len() / 2]), samples_ms }
    }
}

impl Kernel {
    /// The launches added up by name, slowest first.
    pub fn totals(launches: Vec<(String, Duration)>) -> Vec<Self> {
        let mut kernels: Vec<Self> = Vec::new();
        for (name, time) in launches {
            match kernels.iter_mut().find(|kernel| kernel.name == name) {
                Some(kernel) => (kernel.launches, kernel.ms) = (kernel.launches + 1, kernel.ms + milliseconds(time)),
                None => kernels.push(Self { name, launches: 1, ms: milliseconds(time) }),
            }
        }
        kernels.sort_by(|a, b| b.ms.total_cmp(&a.ms));
        kernels
    }
}

impl Row {
    pub fn new(model: &Model, size: Size, network: Times, checks: Vec<String>, frame_hashes: Vec<String>) -> Self {
        let field = Field::of_image(size);
        let tflops = model.network().flops(field) / network.min_ms / 1e9;
        let (size, field) = (size.to_string(), field.size().to_string());
        Self { size, field, network, tflops, checks, frame_hashes, ..Self::default() }
    }

    /// Each measure's key in JSON, and its times.
    pub fn measures(&self) -> [(&'static str, Option<&Times>); 3] {
        [
            ("network", Some(&self.network)),
            ("with_transfers", self.with_transfers.as_ref()),
            ("wall", self.wall.as_ref()),
        ]
    }
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let title = format!("{} (field {})", self.size, self.field);
        writeln!(f, "{title:30}{:>12}{:>12}   of {} frames", "minimum", "median", self.network.samples_ms.len())?;
        for (name, times) in self.measures().into_iter().filter_map(|(name, times)| Some((name, times?))) {
            writeln!(f, "  {:28}{:9.3} ms{:9.3} ms", name.replace('_', " "), times.min_ms, times.median_ms)?;
        }
        if let Some(ms) = self.stream_ms {
            let over = 100.0 * (ms / self.network.median_ms - 1.0);
            writeln!(
                f,
                "  stream    {ms:.3} ms a frame, {:.1} frames/s, {over:+.1}% on the network's median",
                1e3 / ms
            )?;
        }
        writeln!(f, "  rate      {:.3} TFLOP/s in the network, at its minimum", self.tflops)?;
        if let (Some(activations), Some(total)) = (self.activation_bytes, self.total_bytes) {
            writeln!(
                f,
                "  memory    {} MiB of activations, {} MiB in all",
                activations.div_ceil(1 << 20),
                total.div_ceil(1 << 20)
            )?;
        }
        write!(f, "  checked   {}", self.checks.join("; "))?;
        let total: f64 = self.profile.iter().map(|kernel| kernel.ms).sum();
        self.profile.iter().try_for_each(|Kernel { name, launches, ms }| {
            write!(f, "\n  {ms:9.3} ms {:5.1}% {launches:4} x {name}", 100.0 * ms / total)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn minimum_and_median() {
        for (samples, expected) in
            [(&[5.0][..], (5.0, 5.0)), (&[9.0, 1.0, 2.0], (1.0, 2.0)), (&[9.0, 4.0, 1.0, 2.0], (1.0, 3.0))]
        {
            let times = Times::new(samples.iter().copied());
            assert_eq!((times.min_ms, times.median_ms), expected);
        }
    }

    #[test]
    fn launches_add_up_by_name() {
        let launches = [("a", 2), ("b", 3), ("a", 2)].map(|(name, ms)| (name.into(), Duration::from_millis(ms)));
        let kernel = |name: &str, launches, ms| Kernel { name: name.into(), launches, ms };
        assert_eq!(Kernel::totals(launches.into()), [kernel("a", 2, 4.0), kernel("b", 1, 3.0)]);
    }
}
