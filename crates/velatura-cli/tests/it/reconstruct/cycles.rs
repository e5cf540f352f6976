//! A real render, made by the scripts in velatura-rays.

use super::files::{channel, rmse, user};
use std::path::Path;

const SIZE: [usize; 2] = [256, 144];

/// `setup` is Python that changes `scene`.
fn render(folder: &Path, setup: &str, arguments: &str) {
    let scripts = Path::new(env!("CARGO_MANIFEST_DIR")).join("../velatura-rays/blender");
    let mut blender = std::process::Command::new("blender");
    blender.args(["--background", "--python-exit-code", "1", "--python"]).arg(scripts.join("sample_scene.py"));
    blender.args(["--python-expr", &format!("import bpy; scene = bpy.context.scene; {setup}"), "--python"]);
    crate::user::run(0, blender.arg(scripts.join("render.py")).arg("--").arg(folder).args(arguments.split(' ')));
}

fn times(rows: &[[f64; 4]; 4], point: [f64; 4]) -> [f64; 4] {
    rows.map(|row| row.iter().zip(point).map(|(a, b)| a * b).sum())
}

/// Follows each ray to the floor by the cameras alone, and compares what Cycles wrote.
fn check_floor(folder: &Path) {
    let cameras: serde_json::Value =
        serde_json::from_slice(&std::fs::read(folder.join("cameras.json")).unwrap()).unwrap();
    let matrix = |frame, name| serde_json::from_value::<[[f64; 4]; 4]>(cameras["frames"][frame][name].clone()).unwrap();
    let (view, before, projection) =
        (matrix("24", "world_to_view"), matrix("23", "world_to_view"), matrix("24", "view_to_clip"));
    let jitter: [f64; 2] = serde_json::from_value(cameras["frames"]["24"]["jitter"].clone()).unwrap();
    let [depth, right, up] =
        ["Depth.Z", "Vector.X", "Vector.Y"].map(|name| channel(&folder.join("frame_0024.exr"), name));
    let to_world =
        |p: [f64; 3]| [0, 1, 2].map(|axis| (0..3).map(|row| view[row][axis] * (p[row] - view[row][3])).sum::<f64>());
    let half = SIZE.map(|side| side as f64 / 2.0);
    for index in (100..SIZE[1]).flat_map(|y| (170..SIZE[0]).map(move |x| y * SIZE[0] + x)) {
        let x = ((index % SIZE[0]) as f64 + 0.5 + jitter[0]) / half[0] - 1.0;
        let y = 1.0 - ((index / SIZE[0]) as f64 + 0.5 + jitter[1]) / half[1];
        let along =
            |distance: f64| to_world([x / projection[0][0], y / projection[1][1], -1.0].map(|it| it * distance));
        let distance = along(0.0)[2] / (along(0.0)[2] - along(1.0)[2]);
        let clip = times(&projection, times(&before, [along(distance)[0], along(distance)[1], 0.0, 1.0]));
        let wanted = [1.0, clip[0] / clip[3] - x, clip[1] / clip[3] - y];
        let found =
            [f64::from(depth[index]) / distance, f64::from(right[index]) / half[0], f64::from(up[index]) / half[1]];
        assert!(
            wanted.iter().zip(found).all(|(a, b)| (a - b).abs() < 1e-5),
            "pixel {index}: {found:?}, not {wanted:?}"
        );
    }
}

#[test]
#[ignore = "needs Blender, and takes a minute or two"]
fn cycles_keeps_to_our_conventions_and_its_noise_is_removed() {
    let Some(user) = user() else { return };
    render(&user.path("jittered"), "", "--samples 1");
    check_floor(&user.path("jittered"));
    render(&user.path("plain"), "", "--samples 1 --no-jitter");
    std::fs::remove_file(user.path("plain/cameras.json")).unwrap();
    let converged = "scene.frame_start = 24; scene.cycles.seed = 7; scene.cycles.filter_width = 1.5";
    render(&user.path("reference"), converged, "--samples 512 --no-jitter");
    let colour = |folder: &str, layer: &str| {
        ["R", "G", "B"]
            .map(|name| channel(&user.path(folder).join("frame_0024.exr"), &format!("{layer}{name}")))
            .concat()
    };
    let reference = colour("reference", "Combined.");
    for folder in ["jittered", "plain"] {
        user.run(0, &format!("reconstruct {folder} -o clean --overwrite"));
        let (clean, noisy) = (colour("clean", ""), colour(folder, "Combined."));
        let ratio = rmse(&clean, &reference) / rmse(&noisy, &reference);
        let light = clean.iter().sum::<f32>() / reference.iter().sum::<f32>();
        println!("{folder}: {ratio:.3} of the error, {light:.4} of the light");
        assert!(ratio < 0.25 && (light - 1.0).abs() < 0.02);
    }
}
