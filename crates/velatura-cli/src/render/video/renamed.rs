//! The model that release 0.1.0 called `built-in` is now `built-in-1`. Its unfinished renders must end with it.

use crate::render::Args;
use crate::render::plan::Job;
use crate::render::session::Session;
use anyhow::Result;
use velatura::Model;
use velatura_media::video::Parts;

/// What a job's description calls a model. There, a name stands for the same weights in every release.
pub fn lasting_name(model: &Model) -> &str {
    match model.name() {
        "built-in-1" => "built-in",
        "built-in" => "built-in-2",
        name => name,
    }
}

/// Gives the session `built-in-1` in the place of `built-in`, if it is to resume a video that began with that.
pub fn keep_model_of_unfinished(args: &Args, jobs: &[Job], session: &mut Session) -> Result<()> {
    let began_with_it =
        |job: &&Job| Parts::earlier_job(&job.output).is_some_and(|it| it.starts_with("model built-in\n"));
    if args.video.resume
        && let Some(job) = jobs.iter().filter(|job| job.is_video).find(began_with_it)
        && session.model()?.name() == "built-in"
    {
        session
            .console
            .note(&format!("{} began with the model built-in-1, so this run uses that", job.output.display()));
        session.use_model(Model::open("built-in-1")?);
    }
    Ok(())
}
