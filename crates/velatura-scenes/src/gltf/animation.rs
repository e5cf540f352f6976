//! A file's animations.

use super::accessor::Data;
use super::{Result, item, valid};
use crate::model::{Animation, Channel, Interpolation, Model, Property};
use gltf::json::animation as json;
use gltf::json::validation::Checked::{Invalid, Valid};
use std::collections::HashSet;

pub(super) fn load(data: &mut Data, model: &mut Model) -> Result<()> {
    for (index, animation) in data.root.animations.iter().enumerate() {
        let channels = animation.channels.iter().filter_map(|json| channel(data, animation, json, model).transpose());
        let mut channels: Vec<_> =
            channels.collect::<Result<_>>().map_err(|why| format!("animation {index}: {why}"))?;
        let period = channels.iter().map(|channel| channel.period).fold(0.0, f32::max);
        channels.iter_mut().for_each(|channel| channel.period = period);
        let name = animation.name.clone().filter(|name| !name.is_empty());
        model.animations.push(Animation { name: name.unwrap_or_else(|| format!("Animation {}", index + 1)), channels });
    }

    // Blender writes an animation for each object, and they are meant to play together.
    let all = || model.animations.iter().flat_map(|animation| &animation.channels);
    let mut targets = HashSet::new();
    if model.animations.len() > 1 && all().all(|channel| targets.insert((channel.node, channel.property))) {
        model.animations.insert(0, Animation { name: "All together".into(), channels: all().cloned().collect() });
    }
    Ok(())
}

/// Gives nothing for a channel that moves nothing shown.
fn channel(
    data: &mut Data,
    animation: &json::Animation,
    channel: &json::Channel,
    model: &Model,
) -> Result<Option<Channel>> {
    item(&data.root.nodes, channel.target.node, "node")?;
    let node = channel.target.node.value();
    let (property, components, width) = match (channel.target.path, model.nodes[node].weights.len()) {
        (Valid(json::Property::Translation), _) => (Property::Translation, 3, 3),
        (Valid(json::Property::Rotation), _) => (Property::Rotation, 4, 4),
        (Valid(json::Property::Scale), _) => (Property::Scale, 3, 3),
        (Valid(json::Property::MorphTargetWeights), 0) | (Invalid, _) => return Ok(None),
        (Valid(json::Property::MorphTargetWeights), targets) => (Property::Weights, 1, targets),
    };
    let sampler = item(&animation.samplers, channel.sampler, "sampler")?;
    let (interpolation, per_key) = match valid(&sampler.interpolation, "interpolation")? {
        json::Interpolation::Step => (Interpolation::Step, 1),
        json::Interpolation::Linear => (Interpolation::Linear, 1),
        json::Interpolation::CubicSpline => (Interpolation::Cubic, 3),
    };
    let times = data.read(sampler.input, &[1])?.finite()?.values;
    let values = data.read(sampler.output, &[components])?.finite()?.values;
    if !times.is_sorted() {
        return Err(format!("the times in accessor {} are out of order", sampler.input));
    }
    let needed = times.len() as u64 * per_key * width as u64;
    if values.len() as u64 != needed {
        return Err(format!("accessor {} has {} numbers, and its keys need {needed}", sampler.output, values.len()));
    }
    Ok(Some(Channel { node, property, interpolation, period: times[times.len() - 1], times, values }))
}
