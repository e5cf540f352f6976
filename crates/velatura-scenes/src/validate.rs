//! Checks an edited shader before a device sees it.

use crate::ShaderError;
use naga::valid::{Capabilities, ValidationFlags, Validator};
use naga::{Block, Expression, Function, Literal, Module, Span, Statement};

const MOST_SOURCE_BYTES: usize = 256 << 10;
const MOST_OPERATORS: usize = 200;
/// What WGSL promises for a function's variables, and for private ones. Past it, drivers stall or crash.
const MOST_VARIABLE_BYTES: u32 = 8192;

/// The fixed part of a scene's shader: every binding and entry point. It follows the edited part, so that the lines
/// of an error are the user's.
pub(crate) struct Harness {
    pub wgsl: &'static str,
    /// The signatures of the functions that it calls in the edited part.
    pub hooks: &'static [&'static str],
}

impl Harness {
    pub(crate) fn around(&self, source: &str) -> String {
        format!("{source}\n{}", self.wgsl)
    }

    pub(crate) fn check(&self, source: &str) -> Result<(), ShaderError> {
        if source.len() > MOST_SOURCE_BYTES {
            return Err(ShaderError::at(source, Some(0), "a shader may take at most 256 KiB"));
        }
        if let Some(offset) = overlong(source) {
            return Err(ShaderError::at(source, Some(offset), "this expression is too long: split it with `let`"));
        }
        let whole = self.around(source);
        let module = naga::front::wgsl::parse_str(&whole).map_err(|error| {
            self.explain(source, error.message().to_owned(), error.labels().map(|(span, _)| span).collect())
        })?;
        if let Some((span, message)) = forbidden(&module, source) {
            return Err(ShaderError::at(source, start(span), message));
        }
        Validator::new(ValidationFlags::all(), Capabilities::default()).validate(&module).map_err(|error| {
            let causes = std::iter::successors(Some(error.as_inner() as &dyn std::error::Error), |e| e.source());
            let message = causes.map(ToString::to_string).collect::<Vec<_>>().join(": ");
            // The innermost span is the last.
            let mut spans: Vec<_> = error.spans().map(|(span, _)| *span).collect();
            spans.reverse();
            self.explain(source, message, spans)
        })?;
        let own = module.entry_points.iter().find(|entry| !self.wgsl.contains(&format!("fn {}(", entry.name)));
        match own {
            Some(entry) => Err(ShaderError::at(source, definition(source, &entry.name), self.no_entry_points())),
            None => Ok(()),
        }
    }

    fn no_entry_points(&self) -> String {
        format!("the scene brings its own entry points, which call `{}`", self.hooks.join("` and `"))
    }

    /// Puts an error at the first of its spans that the user wrote, or else at the hook that the harness tripped on.
    fn explain(&self, source: &str, message: String, spans: Vec<Span>) -> ShaderError {
        let starts = || spans.iter().filter_map(|&span| start(span));
        if let Some(offset) = starts().find(|&offset| offset < source.len()) {
            return ShaderError::at(source, Some(offset), message);
        }
        let lines = starts().filter_map(|offset| {
            let (before, _) = self.wgsl.split_at_checked(offset.checked_sub(source.len() + 1)?)?;
            self.wgsl.lines().nth(before.matches('\n').count())
        });
        let lines: String = lines.collect();
        let names = self.hooks.iter().filter_map(|hook| Some((hook, hook.strip_prefix("fn ")?.split_once('(')?.0)));
        match names.into_iter().find(|(_, name)| lines.contains(&format!("{name}("))) {
            Some((hook, name)) => {
                ShaderError::at(source, definition(source, name), format!("the scene needs `{hook}`: {message}"))
            }
            None => ShaderError::at(source, None, format!("{message}, in the scene's own code after this text")),
        }
    }
}

fn start(span: Span) -> Option<usize> {
    span.to_range().map(|range| range.start)
}

/// The start of a statement with so many operators in a row that naga would run out of stack.
fn overlong(source: &str) -> Option<usize> {
    let (mut start, mut operators) = (None, 0);
    // The count at each bracket that is open.
    let (mut offset, mut brackets) = (0, Vec::new());
    for line in source.split_inclusive('\n') {
        for (column, byte) in line.split("//").next().unwrap_or_default().bytes().enumerate() {
            match byte {
                b';' | b'{' | b'}' => (start, operators) = (None, 0),
                b',' => operators = brackets.last().copied().unwrap_or(0),
                b')' | b']' => operators = brackets.pop().unwrap_or(0),
                _ if byte.is_ascii_whitespace() => {}
                _ => {
                    start.get_or_insert(offset + column);
                    operators += usize::from(b"+-*/%&|^!~<>([".contains(&byte));
                    brackets.extend(b"([".contains(&byte).then_some(operators));
                }
            }
            if operators > MOST_OPERATORS {
                return start;
            }
        }
        offset += line.len();
    }
    None
}

fn definition(source: &str, name: &str) -> Option<usize> {
    source.rfind(&format!("fn {name}("))
}

/// Valid WGSL that no pipeline of the scene could run.
fn forbidden(module: &Module, source: &str) -> Option<(Span, &'static str)> {
    let edited = |span| start(span).is_some_and(|offset| offset < source.len());
    let too_large = |ty| module.types[ty].inner.try_size(module.to_ctx()).is_none_or(|n| n > MOST_VARIABLE_BYTES);
    let shrink = "a variable may take at most 8192 bytes";
    let mut found = Vec::new();
    for (handle, variable) in module.global_variables.iter() {
        let span = module.global_variables.get_span(handle);
        if variable.space != naga::AddressSpace::Private {
            found.push((span, "the scene brings its own bindings: declare only `const` and `var<private>` here"));
        } else if too_large(variable.ty) {
            found.push((span, shrink));
        }
    }
    for (handle, _) in module.overrides.iter() {
        found.push((module.overrides.get_span(handle), "nothing sets an `override`: use `const`"));
    }
    for (_, function) in module.functions.iter() {
        let large = function.local_variables.iter().filter(|(_, variable)| too_large(variable.ty));
        found.extend(large.map(|(handle, _)| (function.local_variables.get_span(handle), shrink)));
        found.extend(
            endless_loop(function, &function.body).map(|span| (span, "this loop never ends: give it a way out")),
        );
    }
    found.into_iter().find(|(span, _)| edited(*span))
}

fn blocks(statement: &Statement) -> Vec<&Block> {
    match statement {
        Statement::Block(block) => vec![block],
        Statement::If { accept, reject, .. } => vec![accept, reject],
        Statement::Switch { cases, .. } => cases.iter().map(|case| &case.body).collect(),
        Statement::Loop { body, continuing, .. } => vec![body, continuing],
        _ => vec![],
    }
}

/// Whether a block can leave its loop. `breaks` is false where a `break` would end something nearer.
fn leaves(function: &Function, block: &Block, breaks: bool) -> bool {
    let always = |condition| matches!(function.expressions[condition], Expression::Literal(Literal::Bool(true)));
    block.iter().any(|statement| match statement {
        Statement::Break => breaks,
        Statement::Return { .. } => true,
        Statement::If { condition, accept, .. } if always(*condition) => leaves(function, accept, breaks),
        Statement::Loop { .. } | Statement::Switch { .. } => {
            blocks(statement).iter().any(|block| leaves(function, block, false))
        }
        _ => blocks(statement).iter().any(|block| leaves(function, block, breaks)),
    })
}

/// A loop with no `break` or `return`, which would hang the device.
fn endless_loop(function: &Function, block: &Block) -> Option<Span> {
    block.span_iter().find_map(|(statement, span)| match statement {
        Statement::Loop { body, break_if: None, .. } if !leaves(function, body, true) => Some(*span),
        _ => blocks(statement).into_iter().find_map(|block| endless_loop(function, block)),
    })
}
