//! `bench --compare`: control, candidate, candidate, control, so that a steady drift favours neither.

use super::report::{Report, Row, Times};
use super::{Args, check};
use crate::say;
use anyhow::{Context, Result, bail, ensure};
use clap::ValueEnum;
use serde_json::{Value, json};
use std::path::Path;
use std::process::{Command, Stdio};

const CONTROL: &str = "control";
const CANDIDATE: &str = "candidate";
const ORDER: [&str; 4] = [CONTROL, CANDIDATE, CANDIDATE, CONTROL];

/// Prints the JSON summary whatever happens. With no `control`, this program is its own control.
pub fn run(args: &Args, control: Option<&Path>) -> Result<()> {
    let mut runs = Vec::new();
    let result = collect(args, control, &mut runs).and_then(|()| summarise(&runs));
    let runs: Vec<_> =
        ORDER.iter().zip(&runs).map(|(role, report)| json!({ "role": role, "report": report })).collect();
    let error = result.as_ref().err().map(|error| format!("{error:#}"));
    say!("{:#}", json!({ "valid": result.is_ok(), "error": error, "sizes": result.as_ref().ok(), "runs": runs }))?;
    result.map(drop)
}

fn collect(args: &Args, control: Option<&Path>, runs: &mut Vec<Report>) -> Result<()> {
    let candidate = std::env::current_exe().context("this program cannot find itself")?;
    for (index, role) in ORDER.into_iter().enumerate() {
        let program = control.filter(|_| role == CONTROL).unwrap_or(&candidate);
        let which = format!("run {} of {}, the {role} {}", index + 1, ORDER.len(), program.display());
        eprintln!("{which}");
        let mut command = bench_command(args, program);
        if role == CONTROL {
            command.args(&args.control_arg);
        }
        let output = command.stdin(Stdio::null()).stderr(Stdio::inherit()).output().with_context(|| which.clone())?;
        let report: Report = serde_json::from_slice(&output.stdout)
            .with_context(|| format!("{which} ({}), printed no report of `velatura bench --json`", output.status))?;
        let error = report.error.clone().or((!output.status.success()).then(|| output.status.to_string()));
        runs.push(report);
        if let Some(error) = error {
            bail!("{which}, failed: {error}");
        }
    }
    Ok(())
}

fn bench_command(args: &Args, program: &Path) -> Command {
    fn name(choice: impl ValueEnum) -> Option<String> {
        choice.to_possible_value().map(|value| value.get_name().into())
    }
    let (mut command, engine) = (Command::new(program), &args.engine);
    let values = [
        ("frames", args.frames.map(|count| count.to_string())),
        ("warm-up", args.warm_up.map(|count| count.to_string())),
        ("variant", engine.variant.and_then(name)),
        ("backend", name(engine.backend)),
        ("precision", name(engine.precision)),
        ("device", engine.device.map(|index| index.to_string())),
        ("route", engine.route.clone()),
    ];
    command.args(["bench", "--json"]).args(args.size.iter().map(|size| format!("--size={size}")));
    command.args(values.into_iter().filter_map(|(option, value)| Some(format!("--{option}={}", value?))));
    command.args(args.full.then_some("--full")).args(args.against_cpu.then_some("--against-cpu"));
    if let Some(model) = &engine.model {
        let mut argument = std::ffi::OsString::from("--model=");
        argument.push(model);
        command.arg(argument);
    }
    command
}

fn summarise(runs: &[Report]) -> Result<Vec<Value>> {
    let sizes = |report: &Report| report.sizes.iter().map(|row| row.size.clone()).collect::<Vec<_>>();
    let first = sizes(&runs[0]);
    ensure!(!first.is_empty() && runs.iter().all(|run| sizes(run) == first), "the runs did not time the same sizes");
    let by_size: Vec<Vec<_>> = (0..first.len()).map(|at| runs.iter().map(|run| &run.sizes[at]).collect()).collect();
    for rows in &by_size {
        // Back ends differ in how many frames they run, so every pair is compared as far as both go.
        for (index, row) in rows.iter().enumerate() {
            let what = format!("of run {} at {}", index + 1, row.size);
            ensure!(!row.frame_hashes.is_empty(), "the timing is void: there is no hash {what}");
            rows[..index]
                .iter()
                .try_for_each(|earlier| check::same(&row.frame_hashes, &earlier.frame_hashes, &what))?;
        }
    }
    Ok(by_size.iter().map(|rows| compare(rows)).collect())
}

fn compare(rows: &[&Row]) -> Value {
    let mut summary = json!({ "size": rows[0].size });
    for (at, (measure, _)) in rows[0].measures().into_iter().enumerate() {
        let Some(runs) = rows.iter().map(|row| row.measures()[at].1).collect::<Option<Vec<_>>>() else { continue };
        let pooled = |pair: [usize; 2]| Times::new(pair.iter().flat_map(|&run| runs[run].samples_ms.iter().copied()));
        let (control, candidate) = (pooled([0, 3]), pooled([1, 2]));
        let (speedup, drift) = (control.median_ms / candidate.median_ms, runs[3].median_ms / runs[0].median_ms - 1.0);
        eprintln!(
            "{:10} {measure:15} control {:.3} ms, candidate {:.3} ms: {speedup:.3} times as fast; the control drifted {:+.1}%",
            rows[0].size,
            control.median_ms,
            candidate.median_ms,
            100.0 * drift
        );
        let brief = |times: &Times| json!({ "min_ms": times.min_ms, "median_ms": times.median_ms });
        summary[measure] = json!({ CONTROL: brief(&control), CANDIDATE: brief(&candidate), "speedup": speedup, "control_drift": drift });
    }
    summary
}

#[cfg(test)]
mod tests {
    use super::*;

    fn runs(medians: [f64; 4], hashes: [&[&str]; 4]) -> Vec<Report> {
        let row = |(ms, hashes): (f64, &[&str])| Row {
            size: "8x8".into(),
            network: Times::new([ms].into_iter()),
            frame_hashes: hashes.iter().map(|&hash| hash.into()).collect(),
            ..Row::default()
        };
        medians.into_iter().zip(hashes).map(|run| Report { sizes: vec![row(run)], ..Report::default() }).collect()
    }

    #[test]
    fn the_outer_runs_are_the_control() {
        let summary = summarise(&runs([4.0, 2.0, 3.0, 6.0], [&["a"], &["a", "b"], &["a", "b"], &["a"]])).unwrap();
        assert_eq!(
            (&summary[0]["network"]["speedup"], &summary[0]["network"]["control_drift"]),
            (&json!(2.0), &json!(0.5))
        );
    }

    #[test]
    fn any_frame_that_differs_voids_the_timing() {
        let error = |hashes| summarise(&runs([1.0; 4], hashes)).unwrap_err().to_string();
        assert_eq!(
            error([&["a"], &["a", "b"], &["a", "c"], &["a"]]),
            "the timing is void: frame 1 of run 3 at 8x8 has the hash c, not b"
        );
        assert_eq!(error([&[], &["a"], &["a"], &[]]), "the timing is void: there is no hash of run 1 at 8x8");
    }
}
