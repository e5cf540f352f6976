//! Draws a model on a floor under a sky: shadows, a reflection, colour with four samples, then motion and depth.

mod materials;
mod meshes;
mod pipelines;
mod targets;
mod view;

pub(crate) use view::{Framing, Look};

use crate::editable::{Editable, Verdict, edits_go_to};
use crate::gpu::{self, PerSize};
use crate::model::Model;
use crate::{Drawn, Encoding, Error, Scene, Shot};
use meshes::Meshes;
use pipelines::Layouts;
use targets::Targets;
use wgpu::{Device, Queue};

struct Stage {
    device: Device,
    look: &'static Look,
    model: Model,
    animation_names: Vec<String>,
    animation: Option<usize>,
    framing: Framing,
    meshes: Meshes,
    layouts: Layouts,
    shader: Editable<Layouts>,
    targets: PerSize<Targets>,
}

pub(crate) fn open(
    mut model: Model,
    look: &'static Look,
    device: &Device,
    queue: &Queue,
) -> Result<Box<dyn Scene>, Error> {
    meshes::check_limits(&model, device)?;
    Verdict::guard(device, || {
        let layouts = Layouts::new(device);
        let meshes = Meshes::new(&model, &layouts, device, queue);
        model.images = Vec::new();
        Box::new(Stage {
            device: device.clone(),
            look,
            animation_names: model.animations.iter().map(|animation| animation.name.clone()).collect(),
            animation: Some(0),
            framing: (look.framing)(&model, Some(0)),
            model,
            meshes,
            shader: Editable::new(device, layouts.clone(), look.source),
            layouts,
            targets: PerSize::EMPTY,
        }) as _
    })
}

impl Scene for Stage {
    fn draw(&mut self, encoder: &mut wgpu::CommandEncoder, shot: &Shot) -> Result<Drawn, Error> {
        let Self { device, look, model, meshes, framing, .. } = self;
        shot.check(device)?;
        let targets =
            self.targets.try_get(device, shot, |size| Targets::new(device, &self.layouts.view, size, look.mirror))?;
        let [now, before] = [shot.now, shot.before].map(|moment| model.pose(self.animation, moment.time, framing.root));
        meshes.set_poses(device, encoder, &now, &before);
        let views = look.views(framing, shot);
        for (view, (buffer, _)) in views.iter().zip(&targets.views) {
            gpu::upload(device, encoder, buffer, bytemuck::bytes_of(view));
        }

        let (pipelines, blended) = (self.shader.pipelines(), meshes.blended(model, &now, views[2].eye));
        let record = |mut pass: wgpu::RenderPass, bindings, backdrop: Option<_>, [for_opaque, for_blended]: [_; 2]| {
            pass.set_bind_group(0, Some(bindings), &[]);
            if let Some(pipeline) = backdrop {
                pass.set_pipeline(pipeline);
                pass.draw(0..3, 0..1);
            }
            meshes.draw(&mut pass, for_opaque, &meshes.opaque);
            meshes.draw(&mut pass, for_blended, &blended);
        };
        let [sun, mirror, camera] = targets.views.each_ref().map(|(_, bindings)| bindings);
        let (samples, depth_samples) = (&[&targets.color_samples], Some(&targets.depth_samples));
        let shaded = [&pipelines.opaque, &pipelines.blended];
        record(gpu::begin(encoder, &[], None, Some(&targets.shadow)), sun, None, [&pipelines.shadow; 2]);
        if look.mirror {
            record(gpu::begin(encoder, samples, Some(&targets.reflection), depth_samples), mirror, None, shaded);
        }
        let pass = gpu::begin(encoder, samples, Some(&targets.color), depth_samples);
        record(pass, camera, Some(&pipelines.backdrop), shaded);
        let pass = gpu::begin(encoder, &[&targets.motion], None, Some(&targets.depth));
        record(pass, camera, Some(&pipelines.backdrop_motion), [&pipelines.motion; 2]);

        let [color, motion, depth] =
            [&targets.color, &targets.motion, &targets.depth].map(|view| view.texture().clone());
        Ok(Drawn { color, encoding: Encoding::Hdr, motion: Some(motion), depth: Some(depth) })
    }

    edits_go_to!(shader);

    fn animations(&self) -> &[String] {
        &self.animation_names
    }

    fn set_animation(&mut self, index: Option<usize>) {
        if index != self.animation {
            (self.animation, self.framing) = (index, (self.look.framing)(&self.model, index));
        }
    }

    fn notes(&self) -> &[String] {
        &self.model.notes
    }
}
