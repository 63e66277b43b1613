//! Finds the slip behind a cascade of errors: a brace that is glued to a word, missing, or left over.

use crate::{Code, Diagnostic, Span, Token};

type Line = Vec<Token>;

/// The tokens as they were probably meant, and an error for each difference.
pub(crate) fn braces(tokens: Vec<Token>, content: &str) -> (Vec<Token>, Vec<Diagnostic>) {
    let mut slips = Vec::new();
    let mut lines: Vec<Line> = tokens
        .chunk_by(|a, b| b.shares_line_with(a))
        .map(<[Token]>::to_vec)
        .collect();
    for line in lines.iter_mut() {
        unglue_opening(line, &mut slips);
    }
    if surplus_opens(&lines) > 0 {
        lines = lines
            .into_iter()
            .flat_map(|line| unglue_closing(line, &mut slips))
            .collect();
    }
    lines = balance(lines, content, &mut slips);
    for (number, line) in (0..).zip(&mut lines) {
        for token in line.iter_mut() {
            (token.line, token.last_line) = (number, number);
        }
    }
    (lines.concat(), slips)
}

fn slip(span: Span, message: impl Into<String>) -> Diagnostic {
    Diagnostic::fatal(Code::BlockStructure, span, message)
}

fn opens(line: &[Token]) -> isize {
    line.iter()
        .map(|token| isize::from(token.is("{")) - isize::from(token.is("}")))
        .sum()
}

fn surplus_opens(lines: &[Line]) -> isize {
    lines.iter().map(|line| opens(line)).sum()
}

fn unglue_opening(line: &mut Line, slips: &mut Vec<Diagnostic>) {
    let Some(last) = line.last_mut().filter(|last| !last.is_quoted()) else {
        return;
    };
    let Some(word) = last
        .text
        .strip_suffix('{')
        .filter(|word| !word.is_empty() && !word.ends_with('{'))
    else {
        return;
    };
    let glued = slip(
        last.span,
        format!("`{last}` is one word: a `{{` opens a block only after a space"),
    );
    slips.push(
        glued
            .help(format!("write `{word} {{`"))
            .suggest(format!("{word} {{")),
    );
    last.text.pop();
    let brace = last.with_text("{");
    line.push(brace);
}

fn unglue_closing(mut line: Line, slips: &mut Vec<Diagnostic>) -> Vec<Line> {
    let glued = |last: &mut Token| !last.is_quoted() && !last.is("}") && last.text.ends_with('}');
    let Some(last) = line.pop_if(|last| glued(last) && !last.text.contains('{')) else {
        return vec![line];
    };
    let message = format!("`{last}` is one word: a `}}` closes a block only when it stands alone");
    slips.push(slip(last.span, message).help("put each `}` on a line of its own"));
    let word = last.text.trim_end_matches('}');
    line.extend((!word.is_empty()).then(|| last.with_text(word)));
    let braces = (word.len()..last.text.len()).map(|_| vec![last.with_text("}")]);
    (!line.is_empty())
        .then_some(line)
        .into_iter()
        .chain(braces)
        .collect()
}

/// Where the counts differ, indentation says which brace is the odd one.
fn balance(lines: Vec<Line>, content: &str, slips: &mut Vec<Diagnostic>) -> Vec<Line> {
    let mut surplus = surplus_opens(&lines);
    let indent = |line: &Line| {
        let before = &content[..line[0].span.range().start];
        before.len() - before.trim_end_matches([' ', '\t']).len()
    };
    let mut balanced: Vec<Line> = Vec::with_capacity(lines.len());
    // The indentation and brace of each open block.
    let mut open: Vec<(usize, Token)> = Vec::new();
    for line in lines {
        let depth = indent(&line);
        let closes = line[0].is("}");
        let is_left = |(level, _): &mut (usize, Token)| {
            if closes {
                depth < *level
            } else {
                depth <= *level
            }
        };
        while surplus > 0
            && let Some((_, brace)) = open.pop_if(is_left)
        {
            let unclosed = slip(brace.span, "this `{` is never closed");
            slips.push(
                unclosed
                    .label(line[0].span, "so this is read as part of it")
                    .help("add a `}` above that line"),
            );
            balanced.push(vec![brace.with_text("}")]);
            surplus -= 1;
        }
        if closes && surplus < 0 && open.last().is_none_or(|(level, _)| depth > *level) {
            surplus += 1;
            let Some(header) = header_without_brace(&mut balanced, depth, indent) else {
                slips.push(slip(line[0].span, "this `}` closes nothing").help("remove it"));
                balanced.extend((line.len() > 1).then(|| line[1..].to_vec()));
                continue;
            };
            let last = header[header.len() - 1].with_text("{");
            let missing = slip(
                header[0].span.to(last.span),
                "a `{` is missing at the end of this line",
            );
            slips.push(missing.label(line[0].span, "this `}` has nothing to close"));
            header.push(last.clone());
            open.push((depth, last));
        }
        for token in &line {
            if token.is("{") {
                open.push((depth, token.clone()));
            } else if token.is("}") {
                open.pop();
            }
        }
        balanced.push(line);
    }
    balanced
}

/// The line at `depth` that the deeper lines at the end of `lines` stand under.
fn header_without_brace(
    lines: &mut [Line],
    depth: usize,
    indent: impl Fn(&Line) -> usize,
) -> Option<&mut Line> {
    let at = lines
        .iter()
        .rposition(|line| indent(line) <= depth)
        .filter(|at| at + 1 < lines.len())?;
    Some(&mut lines[at]).filter(|line| indent(line) == depth && opens(line) == 0)
}
