//! A model as the CPU runs it.

use crate::Route;
use crate::kernels::Kernels;
use crate::pass::Pass;
use rayon::prelude::*;
use velatura_net::{Network, Precision};

/// A network made ready for one precision and route. Engines of every size share it.
pub struct CpuWeights {
    pub(crate) kernels: Kernels,
    pub(crate) passes: Vec<Pass>,
    precision: Precision,
    route: Route,
}

impl CpuWeights {
    /// Reorders the parameters. A route that this processor lacks gives way to the best one that it has.
    pub fn new(network: &Network, precision: Precision, route: Route) -> Self {
        let Some(kernels) = route.kernels(precision) else {
            return Self::new(network, precision, Route::best());
        };
        let passes = network.segments().par_iter().map(|segment| Pass::new(segment, &kernels)).collect();
        Self { kernels, passes, precision, route }
    }

    /// How products are summed.
    pub fn precision(&self) -> Precision {
        self.precision
    }

    /// The instruction set in use.
    pub fn route(&self) -> Route {
        self.route
    }
}
