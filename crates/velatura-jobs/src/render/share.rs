//! One render in shares, for a scheduler to hand out. docs/cluster.md describes the protocol, which may change.

use super::context::Context;
use super::inputs::Input;
use super::overlays::Overlays;
use super::passes::PassFiles;
use super::plan::{PlannedFile, plan};
use super::request::Render;
use super::run::render_files;
use super::session::Session;
use super::video::{self, Segment, Segments};
use crate::names::numbered::{FrameName, SequenceName};
use crate::observer::Observer;
use crate::report::Report;
use crate::{Error, ErrorKind, Result};
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::path::Path;
use velatura_media::video::STANDARD;

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Shares that may run in any order, and one that needs no GPU and follows them.
#[derive(Serialize)]
pub struct ShareGroup {
    shares: Vec<Share>,
    then: Option<Share>,
}

/// A part of a job that one process can do.
#[derive(Serialize, Deserialize)]
pub struct Share {
    version: String,
    /// The model's name, for messages.
    model: String,
    /// What decides the look, with the model's digest.
    fingerprint: String,
    /// What to call it in messages.
    name: String,
    work: Work,
}

#[derive(Serialize, Deserialize)]
enum Work {
    Files(Vec<PortableFile>),
    Segment(PortableFile, Segment),
    Join(PortableFile, Segments),
}

/// A planned file whose paths survive JSON, whatever their bytes.
#[derive(Clone, Serialize, Deserialize)]
struct PortableFile {
    input: OsString,
    output: OsString,
    number: Option<u64>,
    problem: Option<Error>,
    is_video: bool,
    is_finished: bool,
}

impl PortableFile {
    fn new(file: &PlannedFile) -> Self {
        Self {
            input: file.input.path.clone().into(),
            output: file.output.clone().into(),
            number: file.input.frame.as_ref().map(|frame| frame.number),
            problem: file.input.problem.clone(),
            is_video: file.is_video,
            is_finished: file.is_finished,
        }
    }

    fn planned(&self) -> PlannedFile {
        // A share holds at most one sequence that has history.
        let frame = self.number.map(|number| FrameName { sequence: SequenceName::default(), number });
        let input = Input { path: (&self.input).into(), relative: "".into(), frame, problem: self.problem.clone() };
        PlannedFile { input, output: (&self.output).into(), is_video: self.is_video, is_finished: self.is_finished }
    }
}

impl Share {
    /// Reads one from its JSON, which must come from this version.
    pub fn from_json(json: &str) -> Result<Self> {
        match serde_json::from_str::<Self>(json) {
            Ok(share) if share.version == VERSION => Ok(share),
            _ => Err(Error::file(format!(
                "velatura {VERSION} cannot take this share: install one version on every machine"
            ))),
        }
    }
}

impl Render {
    /// Renders nothing, and gives the work in shares of at most this many pictures or seconds of video.
    pub fn split(&self, observer: &dyn Observer, batch: usize, seconds: f64) -> Result<Vec<ShareGroup>> {
        if batch < 1 || seconds.is_nan() || seconds < 0.1 {
            return Err(Error::usage("a share has at least 1 file or 0.1 seconds"));
        }
        if self.inputs.iter().chain([&self.output]).any(|path| path == Path::new(STANDARD)) {
            return Err(Error::usage("a pipe cannot be shared among machines: give files"));
        }
        if self.assembles() {
            return Err(Error::usage("one video of many inputs cannot be shared among machines: give a folder"));
        }
        let context = Context::new(self, &self.settings, observer)?;
        let files = plan(&context, &PassFiles::find(&context)?)?;
        Overlays::open(context.settings)?;
        let mut session = Session::new(&context);
        let fingerprint = context.settings.fingerprint(&session.model_digest()?);
        let model = session.model()?;

        let share = |name, work| Share {
            version: VERSION.into(),
            model: model.name().into(),
            fingerprint: fingerprint.clone(),
            name,
            work,
        };
        let whole = |files: &[&PlannedFile]| {
            let more = if files.len() > 1 { format!(" and {} more", files.len() - 1) } else { String::new() };
            let work = Work::Files(files.iter().map(|file| PortableFile::new(file)).collect());
            ShareGroup { shares: vec![share(format!("{}{more}", files[0].input.path.display()), work)], then: None }
        };
        let (videos, pictures): (Vec<_>, Vec<_>) = files.iter().partition(|file| file.is_video);
        let mut groups = Vec::new();
        for file in videos {
            // A video that cannot be cut goes whole to a worker, which renders it or says why not.
            let Ok(Some((all, segments))) = video::cut(&context, &mut session, file, seconds) else {
                groups.push(whole(&[file]));
                continue;
            };
            let name = file.input.path.display();
            let shares = segments.into_iter().map(|segment| {
                let name = format!("{name}, segment {} of {}", segment.index + 1, all.count);
                share(name, Work::Segment(PortableFile::new(file), segment))
            });
            let shares = shares.collect();
            let join = share(name.to_string(), Work::Join(PortableFile::new(file), all));
            groups.push(ShareGroup { shares, then: Some(join) });
        }
        if context.settings.wants_history() {
            groups.extend(pictures.chunk_by(|a, b| a.sequence() == b.sequence()).map(whole));
        } else {
            groups.extend(pictures.chunks(batch).map(whole));
        }
        Ok(groups)
    }

    /// Renders one of the shares that [`Self::split`] gave for the same job.
    pub fn run_share(&self, observer: &dyn Observer, share: &Share) -> Result<Report> {
        let mut context = Context::new(self, &self.settings, observer)?;
        // A share may be run again, and the split has refused the outputs that were there before.
        context.overwrite = true;
        let passes = PassFiles::find(&context)?;
        let mut session = Session::new(&context);
        check_same_look(&context, &mut session, share)?;
        let (file, result) = match &share.work {
            Work::Files(files) => {
                return render_files(&context, session, &passes, files.iter().map(PortableFile::planned).collect());
            }
            Work::Segment(file, segment) => {
                let overlays = Overlays::open(context.settings)?;
                observer.planned(0, 1);
                (file, video::render(&context, &mut session, &overlays, &file.planned(), Some(segment)))
            }
            Work::Join(file, all) => {
                observer.planned(0, 1);
                (file, video::join(&context, &file.planned(), all))
            }
        };
        let outcome = video::record(&context, &mut session, &file.planned(), result);
        Ok(session.finish(outcome))
    }
}

/// Refuses a share that this machine would render otherwise than the others.
fn check_same_look(context: &Context, session: &mut Session, share: &Share) -> Result<()> {
    let digest = session.model_digest()?;
    if context.settings.fingerprint(&digest) == share.fingerprint {
        return Ok(());
    }
    if share.fingerprint.contains(&digest) {
        return Err(Error::usage("this machine has other settings than the first: give all the same preset"));
    }
    let message = format!(
        "this machine's model is {}, whose weights are not those of the first machine's {}: give `model` a path that \
         all can read",
        session.model()?.name(),
        share.model
    );
    Err(Error::new(ErrorKind::Model, message))
}
