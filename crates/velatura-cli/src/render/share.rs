//! One render in shares, for a scheduler to hand out. docs/cluster.md describes the protocol, which may change.

use super::Args;
use super::inputs::Input;
use super::numbered::Sequence;
use super::plan::Job;
use super::session::Session;
use super::video::{self, Segment, Segments, interrupt};
use crate::options::Usage;
use crate::say;
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::path::Path;
use velatura_media::video::STANDARD;

const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(clap::Args)]
#[group(id = "shares")]
pub struct Flags {
    /// Render nothing, and print the work in shares of this many pictures or seconds of video
    #[arg(long, hide = true, value_name = "FILES,SECONDS", value_parser = super::list::<f64, 2>, conflicts_with = "fixture")]
    pub split: Option<[f64; 2]>,
    /// Render the share on the first line of standard input, and stop early if that input is closed
    #[arg(long, hide = true, conflicts_with = "split")]
    pub share: bool,
}

/// Shares that may run in any order, and one that needs no GPU and follows them.
#[derive(Serialize)]
struct Group {
    shares: Vec<Share>,
    then: Option<Share>,
}

#[derive(Serialize, Deserialize)]
pub struct Share {
    version: String,
    model: String,
    /// What to call it in messages.
    name: String,
    pub work: Work,
}

#[derive(Serialize, Deserialize)]
pub enum Work {
    Files(Vec<Portable>),
    Segment(Portable, Segment),
    Join(Portable, Segments),
}

/// A job whose paths survive JSON, whatever their bytes.
#[derive(Clone, Serialize, Deserialize)]
pub struct Portable {
    input: OsString,
    output: OsString,
    number: Option<u64>,
    problem: Option<String>,
    is_video: bool,
}

impl Portable {
    fn new(Job { input, output, is_video }: &Job) -> Self {
        let (number, problem) = (input.frame.as_ref().map(|frame| frame.1), input.problem.clone());
        Self { input: input.path.clone().into(), output: output.into(), number, problem, is_video: *is_video }
    }

    pub fn job(&self) -> Job {
        // A share holds at most one sequence that has history.
        let frame = self.number.map(|number| (Sequence::default(), number));
        let input = Input { path: (&self.input).into(), relative: "".into(), frame, problem: self.problem.clone() };
        Job { input, output: (&self.output).into(), is_video: self.is_video }
    }
}

/// Prints the groups of shares as JSON.
pub fn split(args: &Args, jobs: &[Job], [files, seconds]: [f64; 2], session: &mut Session) -> Result<()> {
    ensure!(files >= 1.0 && seconds >= 0.1, Usage("a share has at least 1 file or 0.1 seconds".into()));
    let piped = args.inputs.iter().chain([&args.output]).any(|path| path == Path::new(STANDARD));
    ensure!(!piped, Usage("a pipe cannot be shared among machines: give files".into()));
    let model = session.model()?.name().to_owned();
    let share = |name, work| Share { version: VERSION.into(), model: model.clone(), name, work };
    let whole = |jobs: &[&Job]| {
        let more = if jobs.len() > 1 { format!(" and {} more", jobs.len() - 1) } else { String::new() };
        let work = Work::Files(jobs.iter().map(|job| Portable::new(job)).collect());
        Group { shares: vec![share(format!("{}{more}", jobs[0].input.path.display()), work)], then: None }
    };
    let (videos, pictures): (Vec<_>, Vec<_>) = jobs.iter().partition(|job| job.is_video);
    let mut groups = Vec::new();
    for job in videos {
        // A video that cannot be cut goes whole to a worker, which renders it or says why not.
        let Ok(Some((all, segments))) = video::cut(args, job, seconds, session) else {
            groups.push(whole(&[job]));
            continue;
        };
        let (name, job) = (job.input.path.display(), Portable::new(job));
        let shares = segments.into_iter().map(|segment| {
            share(
                format!("{name}, segment {} of {}", segment.index + 1, all.count),
                Work::Segment(job.clone(), segment),
            )
        });
        groups.push(Group { shares: shares.collect(), then: Some(share(name.to_string(), Work::Join(job, all))) });
    }
    if args.passes.wants_history() {
        let sequence = |job: &Job| job.input.frame.as_ref().map(|frame| frame.0.clone());
        groups.extend(pictures.chunk_by(|a, b| sequence(a) == sequence(b)).map(whole));
    } else {
        groups.extend(pictures.chunks(files as usize).map(whole));
    }
    say!("{}", serde_json::to_string(&groups)?)
}

impl Share {
    /// Reads a share. From then on the end of the input means that the scheduler is gone, and asks for a stop.
    pub fn receive(session: &mut Session) -> Result<Self> {
        let mut line = String::new();
        std::io::stdin().read_line(&mut line)?;
        let unknown = || format!("velatura {VERSION} cannot take this share: install one version on every machine");
        let share: Self = serde_json::from_str(&line).with_context(unknown)?;
        ensure!(share.version == VERSION, unknown());
        std::thread::spawn(|| {
            let _ = std::io::copy(&mut std::io::stdin(), &mut std::io::sink());
            interrupt::request();
        });
        let (here, planned) = (session.model()?.name(), &share.model);
        ensure!(
            here == planned,
            "this machine's model is {here}, not {planned}: give --model a path that all can read"
        );
        Ok(share)
    }
}
