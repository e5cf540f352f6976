//! The one scene that accumulates frames.

use crate::gpu;
use velatura_scenes::{Moment, Orbit, Shot, built_in};

#[test]
fn frames_accumulate_until_the_world_is_edited() {
    let Some(gpu) = gpu() else { return };
    let [mut used, mut fresh] = [(); 2].map(|()| built_in("courtyard", &gpu.device, &gpu.queue).unwrap());
    let first = Shot::first(48, 27, Moment::default());
    let second = first.next(Moment::new(0.0, Orbit::new(0.05, 0.0, 1.0)));
    gpu.draw(used.as_mut(), &first);
    let (accumulated, alone) = (gpu.draw(used.as_mut(), &second), gpu.draw(fresh.as_mut(), &second));
    assert!(accumulated.color != alone.color);
    // The camera went to its right around the target, so the near floor came from the right.
    let near_floor = accumulated.motion.len() / (48 * 27) * (26 * 48 + 24);
    assert!(accumulated.motion[near_floor] > 0.2, "{}", accumulated.motion[near_floor]);

    let source = used.source().to_owned();
    let error = used.set_source(&source.replace("fn sky(", "fn heaven(")).unwrap_err();
    assert!(error.message.contains("needs `fn sky("), "{error}");
    let [after, at_once] = [&mut used, &mut fresh].map(|scene| {
        scene.set_source(&source.replace("vec3f(0.1, 0.2, 0.45)", "vec3f(9.0, 0.2, 0.45)")).unwrap();
        gpu.draw(scene.as_mut(), &second)
    });
    assert!(after == at_once && after.color[0] > alone.color[0] + 0.5, "{}", after.color[0]);
}
