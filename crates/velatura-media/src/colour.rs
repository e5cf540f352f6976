//! The sRGB curve, and matrices between sets of primaries.

use moxcms::{Matrix3d, Vector3d};

/// Linear light to sRGB code values.
pub fn srgb_encode(linear: f32) -> f32 {
    if linear <= 0.003_130_8 { linear * 12.92 } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 }
}

/// sRGB code values to linear light.
pub fn srgb_decode(code: f32) -> f32 {
    if code <= 0.040_45 { code / 12.92 } else { ((code + 0.055) / 1.055).powf(2.4) }
}

/// The Rec. 709 weighted sum. A grey pixel gives its own value exactly.
pub fn luma([r, g, b]: [f32; 3]) -> f32 {
    if r.to_bits() == g.to_bits() && g.to_bits() == b.to_bits() { g } else { 0.2126 * r + 0.7152 * g + 0.0722 * b }
}

/// The CIE xy of red, green, blue and white.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Primaries(pub [[f32; 2]; 4]);

const BRADFORD: Matrix3d =
    Matrix3d { v: [[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]] };

impl Primaries {
    /// Those of sRGB and HDTV.
    pub const REC_709: Self = Self([[0.64, 0.33], [0.3, 0.6], [0.15, 0.06], [0.3127, 0.329]]);
    /// Those of UHDTV and HDR video.
    pub const REC_2020: Self = Self([[0.708, 0.292], [0.17, 0.797], [0.131, 0.046], [0.3127, 0.329]]);
    /// Those of Display P3.
    pub const DISPLAY_P3: Self = Self([[0.68, 0.32], [0.265, 0.69], [0.15, 0.06], [0.3127, 0.329]]);

    fn white(self) -> Vector3d {
        let [x, y] = self.0[3].map(f64::from);
        Vector3d { v: [x / y, 1.0, (1.0 - x - y) / y] }
    }

    fn to_xyz(self) -> Matrix3d {
        let rows = [0, 1, 2].map(|i| self.0[i].map(f64::from)).map(|[x, y]| [x, y, 1.0 - x - y]);
        let columns = Matrix3d { v: rows }.transpose();
        columns.mat_mul(diagonal(columns.inverse().mul_vector(self.white()).v))
    }

    /// The way to Rec. 709 and back, or none if these are Rec. 709's or span no space.
    ///
    /// White is adapted, except for pixels that are XYZ itself, whose white point only sets their scale.
    pub fn gamut(self) -> Option<Gamut> {
        let pairs = self.0.as_flattened().iter().zip(Self::REC_709.0.as_flattened());
        if pairs.into_iter().all(|(a, b)| (a - b).abs() < 1e-3) {
            return None;
        }
        let mut to_xyz = self.to_xyz();
        if self.0[..3] != [[1.0, 0.0], [0.0, 1.0], [0.0, 0.0]] {
            let [from, to] = [self, Self::REC_709].map(|primaries| BRADFORD.mul_vector(primaries.white()).v);
            let scale = diagonal([0, 1, 2].map(|i| to[i] / from[i]));
            to_xyz = BRADFORD.inverse().mat_mul(scale).mat_mul(BRADFORD).mat_mul(to_xyz);
        }
        let forward = Self::REC_709.to_xyz().inverse().mat_mul(to_xyz);
        let [to_709, from_709] = [forward, forward.inverse()].map(|matrix| matrix.v.map(|row| row.map(|x| x as f32)));
        let usable = forward.determinant().is_some_and(|determinant| (1e-4..1e4).contains(&determinant.abs()));
        usable.then_some(Gamut { to_709, from_709 })
    }
}

fn diagonal([a, b, c]: [f64; 3]) -> Matrix3d {
    Matrix3d { v: [[a, 0.0, 0.0], [0.0, b, 0.0], [0.0, 0.0, c]] }
}

/// Matrices in linear light between some primaries and Rec. 709's, which the network expects.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gamut {
    /// Rows of the matrix to Rec. 709.
    pub to_709: [[f32; 3]; 3],
    /// Rows of its inverse.
    pub from_709: [[f32; 3]; 3],
}

/// A matrix, given by rows, times a colour.
#[inline]
pub fn transform(matrix: &[[f32; 3]; 3], [r, g, b]: [f32; 3]) -> [f32; 3] {
    matrix.map(|row| row[0] * r + row[1] * g + row[2] * b)
}

/// A pixel with its colour changed and its alpha kept.
#[inline]
pub fn recolour([r, g, b, alpha]: [f32; 4], change: impl FnOnce([f32; 3]) -> [f32; 3]) -> [f32; 4] {
    let [r, g, b] = change([r, g, b]);
    [r, g, b, alpha]
}
