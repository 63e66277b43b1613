//! `query --batch`, which answers each line as it arrives.

use std::io::{self, BufRead, BufReader, BufWriter, Read, StdoutLock, Write};

use coreplan::query::{Answer, Happening, Timed};
use coreplan::text::Color;
use coreplan::{Error, Project, Question};

use super::Args;
use crate::output::{self, Format};
use crate::{decode, logs};

/// Prints the replies up to the first bad line. Lines with a time meet one running server, and the rest a fresh one.
pub fn run(args: &Args, project: &Project, file: &str) -> Result<(), Error> {
    let mut batch = Batch {
        args,
        project,
        file,
        color: output::color(),
        out: output::stdout(),
        is_wanted: true,
    };
    batch.stream(BufReader::with_capacity(1 << 16, logs::open(file)?))?;
    output::written(batch.out.flush())
}

struct Batch<'a> {
    args: &'a Args,
    project: &'a Project,
    file: &'a str,
    color: Color,
    out: BufWriter<StdoutLock<'static>>,
    /// It turns false when the output's reader goes away, as `head` does.
    is_wanted: bool,
}

/// A line that is neither blank nor a comment.
enum Line {
    Alone(Question),
    Timed(Timed),
}

impl Batch<'_> {
    fn stream(&mut self, mut input: BufReader<impl Read>) -> Result<(), Error> {
        let mut bytes = Vec::new();
        for number in 1.. {
            // The next read may wait for a program that is itself waiting for the replies so far.
            if !input.buffer().contains(&b'\n') {
                let flushed = self.out.flush();
                self.note_written(flushed)?;
            }
            if !self.is_wanted || !self.read_line(&mut input, &mut bytes)? {
                break;
            }
            let line = self.parse(&String::from_utf8_lossy(&bytes));
            match line.map_err(|error| self.placed(number, error))? {
                None => {}
                Some(Line::Alone(question)) => self.print(number, self.project.query(&question))?,
                Some(Line::Timed(_)) => {
                    let room = decode::LARGEST_FILE + 1;
                    let length = input.take(room).read_to_end(&mut bytes);
                    self.require_read(length, "the timeline")?;
                    return self.play(number, &String::from_utf8_lossy(&bytes));
                }
            }
        }
        Ok(())
    }

    /// Replaces `line` with the next one, and returns false at the end of the input.
    fn read_line(&self, input: &mut impl BufRead, line: &mut Vec<u8>) -> Result<bool, Error> {
        line.clear();
        let length = input.take(decode::LARGEST_FILE + 1).read_until(b'\n', line);
        self.require_read(length, "a line")?;
        Ok(!line.is_empty())
    }

    /// Fails if a `part` of the input could not be read, or is too large to hold.
    fn require_read(&self, length: io::Result<usize>, part: &str) -> Result<(), Error> {
        let length = length.map_err(|error| decode::unreadable(self.file, &error))?;
        if length as u64 > decode::LARGEST_FILE {
            return Err(decode::too_large(&format!("{part} of {}", self.file)));
        }
        Ok(())
    }

    /// Answers `text`, which is all that is left from the first line with a time.
    ///
    /// A timeline cannot be streamed, since a later line may change a reply for which an earlier one still waits.
    fn play(&mut self, first_number: u64, text: &str) -> Result<(), Error> {
        let mut timeline = Vec::new();
        for line in text.lines().map_while(|line| self.parse(line).ok()) {
            if let Some(Line::Timed(step)) = line {
                timeline.push(step);
            }
        }
        let mut timed_answers = self.project.session()?.play(&timeline).into_iter();
        for (line, number) in text.lines().zip(first_number..) {
            let answer = match self
                .parse(line)
                .map_err(|error| self.placed(number, error))?
            {
                Some(Line::Alone(question)) => self.project.query(&question),
                Some(Line::Timed(step)) if matches!(step.what, Happening::Question(_)) => {
                    timed_answers
                        .next()
                        .expect("each timed question has a reply")
                }
                Some(Line::Timed(_)) | None => continue,
            };
            self.print(number, answer)?;
        }
        Ok(())
    }

    fn parse(&self, line: &str) -> Result<Option<Line>, Error> {
        let line = line.trim_start_matches('\u{feff}').trim();
        if line.is_empty() || line.starts_with('#') {
            return Ok(None);
        }
        if !line.starts_with('{') {
            return Ok(Some(Line::Alone(self.args.complete(parse_words(line)?))));
        }
        let not_question = |error| Error::new(format!("not a question: {error}"));
        let fields = serde_json::from_str(line).map_err(not_question)?;
        if !Timed::fits(&fields) {
            let question = serde_json::from_str(line).map_err(not_question)?;
            return Ok(Some(Line::Alone(self.args.complete(question))));
        }
        let mut step = Timed::try_from(fields)?;
        if let Happening::Question(question) = step.what {
            step.what = Happening::Question(self.args.complete(question));
        }
        Ok(Some(Line::Timed(step)))
    }

    fn print(&mut self, number: u64, answer: Result<Answer, Error>) -> Result<(), Error> {
        let answer = answer.map_err(|error| self.placed(number, error))?;
        let written = if self.args.short {
            self.out.write_all(answer.to_short_text().as_bytes())
        } else if self.args.format == Some(Format::Text) {
            writeln!(self.out, "{}", answer.to_text(self.color))
        } else {
            serde_json::to_writer(&mut self.out, &answer)
                .map_err(io::Error::from)
                .and_then(|()| self.out.write_all(b"\n"))
        };
        self.note_written(written)
    }

    fn note_written(&mut self, result: io::Result<()>) -> Result<(), Error> {
        self.is_wanted &= result.is_ok();
        output::written(result)
    }

    /// A refusal is about the configuration, and any other error about the line.
    fn placed(&self, number: u64, error: Error) -> Error {
        if error.is_refusal() {
            return error;
        }
        let placed = Error::new(format!("{}:{number}: {error}", self.file));
        error.help().into_iter().fold(placed, Error::with_help)
    }
}

fn parse_words(line: &str) -> Result<Question, Error> {
    let mut words = line.split_whitespace();
    match (words.next(), words.next(), words.next()) {
        (Some(name), record_type, None) => Ok(Question::new(name, record_type.unwrap_or("A"))),
        _ => Err(Error::new(
            "expected `NAME TYPE`, or JSON with name, type and client",
        )),
    }
}
