//! Where Cycles' guides would mislead the filters.

use super::layer::Pixels;
use velatura_rays::Camera;

/// What a dielectric reflects head on.
const DIELECTRIC: f32 = 0.04;
/// The depth from which the filters see sky.
const SKY: f32 = 1e9;
/// How many pixels away a silhouette's depth is looked for.
const REACH: usize = 2;

pub fn is_sky(depth: f32) -> bool {
    !(f32::MIN_POSITIVE..SKY).contains(&depth.abs())
}

/// Samples that meet no surface add nothing to a pixel's normal.
fn is_normal(normal: &[f32; 4]) -> bool {
    normal[..3].iter().map(|x| x.abs()).sum::<f32>() > 0.02
}

/// Cycles takes a pixel's depth from its first sample alone. Where that missed a silhouette and others hit it, the
/// pixel would count as sky, and stay noisy. It gets the least depth among its closest neighbours that have one.
pub fn fill_silhouettes(depth: &mut Pixels, normal: &Pixels, width: usize) {
    let height = depth.len() / width;
    let least_within = |index: usize, reach: usize| {
        let span = |at: usize, side: usize| at.saturating_sub(reach)..(at + reach + 1).min(side);
        let around = span(index / width, height).flat_map(|y| span(index % width, width).map(move |x| y * width + x));
        around.map(|at| depth[at][0]).filter(|&depth| !is_sky(depth)).min_by(|a, b| a.abs().total_cmp(&b.abs()))
    };
    let filled: Vec<(usize, f32)> = (0..depth.len())
        .filter(|&index| is_sky(depth[index][0]) && is_normal(&normal[index]))
        .filter_map(|index| Some((index, (1..=REACH).find_map(|reach| least_within(index, reach))?)))
        .collect();
    for (index, found) in filled {
        depth[index][0] = found;
    }
}

/// Turns Denoising Normal into world space. Without a camera it stays in view space, which turns little in a frame.
pub fn to_world(normals: &mut Pixels, depth: &Pixels, camera: Option<Camera>) {
    for (normal, depth) in normals.iter_mut().zip(depth) {
        let mut in_view = [normal[0], normal[1], -normal[2]];
        // Glass that shows the sky has no normal, and needs denoising all the same.
        if !is_sky(depth[0]) && !is_normal(normal) {
            in_view = [0.0, 0.0, 1.0];
        }
        for axis in 0..3 {
            normal[axis] = match camera {
                Some(camera) => camera.world_to_view[axis].iter().zip(in_view).map(|(a, b)| a * b).sum(),
                None => in_view[axis],
            };
        }
    }
}

/// Denoising Albedo holds the background's colour, which is no surface's.
pub fn clear_sky(albedo: &mut Pixels, depth: &Pixels) {
    for (albedo, _) in albedo.iter_mut().zip(depth).filter(|(_, depth)| is_sky(depth[0])) {
        *albedo = [0.0; 4];
    }
}

/// Blender 3 gives its Principled shader a glossy colour of 1, however little it reflects. Taken as an albedo, that
/// would push the diffuse colour out, and every texture would be blurred as if it were light.
pub fn restore_fresnel(diffuse: &Pixels, glossy: &mut Pixels) {
    let most = |pixel: &[f32; 4]| pixel[0].max(pixel[1]).max(pixel[2]);
    let is_impossible = |(d, s): (&[f32; 4], &[f32; 4])| most(d) > 0.02 && s[..3].iter().all(|&s| s > 0.999);
    if diffuse.iter().zip(&*glossy).any(is_impossible) {
        for (diffuse, glossy) in diffuse.iter().zip(glossy) {
            // Metal has no diffuse colour, but lossy compression gives it a little.
            let dielectric = ((most(diffuse) - 0.02) / 0.04).clamp(0.0, 1.0);
            *glossy = glossy.map(|value| value * (1.0 - dielectric + DIELECTRIC * dielectric));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_dielectric_with_an_impossible_glossy_colour_is_darkened() {
        let restored = |glossy: f32| {
            let mut glossy = vec![[glossy; 4]; 3];
            restore_fresnel(&[0.5, 0.0, 0.01].map(|diffuse| [diffuse; 4]).to_vec(), &mut glossy);
            glossy.iter().map(|pixel| pixel[0]).collect::<Vec<_>>()
        };
        assert_eq!(restored(1.0), [DIELECTRIC, 1.0, 1.0]);
        assert_eq!(restored(0.3), [0.3; 3]);
    }

    #[test]
    fn a_silhouette_gets_the_least_depth_of_its_closest_neighbours() {
        let mut depth = [7.0, 1e10, 3.0, 1e10, 1e10, 1e10, 1e10, 1e10, 2.0, 1e10, 1e10, 1e10].map(|z| [z; 4]).to_vec();
        let mut normal = vec![[0.0, 0.25, 0.0, 1.0]; 12];
        normal[3] = [0.0, 0.0, 0.0, 1.0];
        fill_silhouettes(&mut depth, &normal, 12);
        let found: Vec<_> = depth.iter().map(|pixel| pixel[0]).collect();
        assert_eq!(found, [7.0, 3.0, 3.0, 1e10, 3.0, 1e10, 2.0, 2.0, 2.0, 2.0, 2.0, 1e10]);
    }

    /// The first normal is what Blender 5.0 wrote for a floor under this camera.
    #[test]
    fn a_denoising_normal_comes_into_world_space() {
        let (sin, cos) = 1.25_f32.sin_cos();
        let view = [[1.0, 0.0, 0.0, 0.0], [0.0, cos, -sin, 0.0], [0.0, sin, cos, 0.0], [0.0, -0.3, -5.4, 1.0]];
        let mut normals = vec![[0.0, 0.948_984_6, -0.315_322_4, 1.0], [0.0; 4], [0.0; 4]];
        to_world(&mut normals, &vec![[3.0; 4], [3.0; 4], [1e10; 4]], Some(Camera::new(view, view)));
        let wanted = [[0.0, 0.0, 1.0, 1.0], [0.0, -sin, cos, 0.0], [0.0; 4]];
        let mut pairs = normals.as_flattened().iter().zip(wanted.as_flattened());
        assert!(pairs.all(|(a, b)| (a - b).abs() < 1e-6), "{normals:?}");
    }
}
