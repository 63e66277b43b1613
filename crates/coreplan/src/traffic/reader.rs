//! Streams logs, and counts their equal lines.

use std::cmp::Reverse;
use std::collections::hash_map::Entry as Slot;
use std::collections::{HashMap, HashSet};
use std::io::{self, BufRead, BufReader, Read, Take};
use std::net::IpAddr;

use coreplan_sources::Error;
use flate2::read::MultiGzDecoder;

use super::entry::{Asked, Entry, LoggedCode};
use super::line::LineReader;
use super::{Lines, LogTotals, Logged, Traffic, logging};
use crate::project::Project;

const GZIP_MARK: [u8; 2] = [0x1f, 0x8b];

/// The sizes past which a log is refused. The manual states them.
#[derive(Clone, Copy)]
struct Limits {
    line_bytes: usize,
    questions: usize,
    /// The combinations of a question, a client and a response code.
    combinations: usize,
    /// A compressed log may expand to this size, whatever its own.
    free_expansion: u64,
    /// Beyond that, it may expand this many times. Real logs expand 10 to 20 times.
    expansion_ratio: u64,
}

const LIMITS: Limits = Limits {
    line_bytes: 1 << 20,
    questions: 1_000_000,
    combinations: 5_000_000,
    free_expansion: 256 << 20,
    expansion_ratio: 100,
};

/// Reads logs of the `log` plugin, in memory that grows only with the number of distinct queries.
pub struct LogReader {
    lines: LineReader,
    limits: Limits,
    /// Each distinct question has a number, which counts up from 0.
    questions: HashMap<Asked, u32>,
    counts: HashMap<Combination, u64>,
    queries: u64,
    other_lines: u64,
}

#[derive(PartialEq, Eq, Hash)]
struct Combination {
    question: u32,
    client: Option<IpAddr>,
    code: LoggedCode,
}

impl LogReader {
    /// A reader of the default format of every release, of JSON, and of the formats that `projects` give to `log`.
    pub fn new(projects: &[&Project]) -> Self {
        Self {
            lines: LineReader::new(logging::formats(projects)),
            limits: LIMITS,
            questions: HashMap::new(),
            counts: HashMap::new(),
            queries: 0,
            other_lines: 0,
        }
    }

    /// Adds one log, which may be compressed with gzip. `name` stands for it in errors.
    ///
    /// It is an error if the log holds no query, since it would then vouch for what it does not show.
    pub fn read(&mut self, name: &str, mut source: impl Read) -> Result<(), Error> {
        let mut mark = Vec::new();
        let mut start = source.by_ref().take(GZIP_MARK.len() as u64);
        start
            .read_to_end(&mut mark)
            .map_err(|error| unreadable(name, &error))?;
        let mut source = mark.as_slice().chain(source);
        let earlier = self.queries;
        if mark == GZIP_MARK {
            self.read_lines(name, &mut Expander::new(source, self.limits))?;
        } else {
            self.read_lines(name, &mut source)?;
        }
        if self.queries == earlier {
            let help = "CoreDNS logs queries only in server blocks that have `log`, and a format of your own needs \
                        {name} and {type}; a log may be plain text or gzip";
            return Err(Error::new(format!("{name} holds no query")).with_help(help));
        }
        Ok(())
    }

    fn read_lines(&mut self, name: &str, source: &mut dyn Read) -> Result<(), Error> {
        let mut source = BufReader::with_capacity(1 << 16, source);
        let mut line = Vec::new();
        for number in 1_u64.. {
            line.clear();
            let mut bounded = source.by_ref().take(self.limits.line_bytes as u64 + 1);
            let length = bounded
                .read_until(b'\n', &mut line)
                .map_err(|error| unreadable(name, &error))?;
            if length == 0 {
                break;
            }
            self.add_line(&line).map_err(|excess| {
                Error::new(format!("{name}:{number}: {}", excess.what))
                    .with_help(excess.help)
                    .limit()
            })?;
        }
        Ok(())
    }

    fn add_line(&mut self, line: &[u8]) -> Result<(), Excess> {
        if line.len() > self.limits.line_bytes {
            return Err(Excess {
                what: format!("the line is longer than {} bytes", self.limits.line_bytes),
                help: "a log has one entry on each line",
            });
        }
        let text = String::from_utf8_lossy(line);
        // A carriage return by itself ends a line too, or all but the first query of such a file would go unread.
        for part in text
            .trim_start_matches('\u{feff}')
            .split('\r')
            .map(str::trim)
        {
            if part.is_empty() {
                continue;
            }
            match self.lines.read(part) {
                Some(entry) => self.add_entry(entry)?,
                None => self.other_lines += 1,
            }
        }
        Ok(())
    }

    fn add_entry(&mut self, entry: Entry) -> Result<(), Excess> {
        let next_number = self.questions.len() as u32;
        let question = match self.questions.entry(entry.asked) {
            Slot::Occupied(known) => *known.get(),
            Slot::Vacant(new) if new.key().is_valid() => *new.insert(next_number),
            Slot::Vacant(_) => {
                self.other_lines += 1;
                return Ok(());
            }
        };
        let combination = Combination {
            question,
            client: entry.client,
            code: entry.code,
        };
        *self.counts.entry(combination).or_default() += 1;
        self.queries += 1;
        if self.questions.len() > self.limits.questions {
            return Err(Excess::of(self.limits.questions, "questions"));
        }
        if self.counts.len() > self.limits.combinations {
            let what = "combinations of a question, a client and a response code";
            return Err(Excess::of(self.limits.combinations, what));
        }
        Ok(())
    }

    /// All that was read.
    pub fn finish(self) -> Traffic {
        let mut lines = vec![Vec::new(); self.questions.len()];
        let mut clients = HashSet::new();
        for (combination, count) in self.counts {
            clients.extend(combination.client);
            lines[combination.question as usize].push(Lines {
                client: combination.client,
                code: combination.code,
                count,
            });
        }
        let mut questions = Vec::with_capacity(lines.len());
        for (asked, number) in self.questions {
            let mut lines = std::mem::take(&mut lines[number as usize]);
            lines.sort_unstable_by_key(|lines| (lines.code, lines.client));
            questions.push(Logged { asked, lines });
        }
        questions.sort_unstable_by(|a, b| a.asked.cmp(&b.asked));
        questions.sort_by_cached_key(|logged| Reverse(logged.count()));
        let totals = LogTotals {
            queries: self.queries,
            clients: clients.len(),
            other_lines: self.other_lines,
        };
        Traffic { questions, totals }
    }
}

/// A limit that a line has passed.
struct Excess {
    what: String,
    help: &'static str,
}

impl Excess {
    fn of(limit: usize, things: &str) -> Self {
        Self {
            what: format!("there are more than {limit} distinct {things}"),
            help: "pass a shorter stretch of the log, as `kubectl logs --since=1h` gives",
        }
    }
}

fn unreadable(name: &str, cause: &io::Error) -> Error {
    let error = Error::new(format!("cannot read {name}: {cause}"));
    if cause.kind() == io::ErrorKind::FileTooLarge {
        return error
            .with_help("if it is a real log, decompress it first")
            .limit();
    }
    error
}

/// Decompresses gzip, and fails once a small file has expanded to far more than a log would.
struct Expander<R> {
    /// The `Take` has no real limit, and serves to count the compressed bytes.
    decoder: MultiGzDecoder<Take<R>>,
    expanded: u64,
    limits: Limits,
}

impl<R: Read> Expander<R> {
    fn new(source: R, limits: Limits) -> Self {
        Self {
            decoder: MultiGzDecoder::new(source.take(u64::MAX)),
            expanded: 0,
            limits,
        }
    }
}

impl<R: Read> Read for Expander<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.decoder.read(buffer)?;
        self.expanded += length as u64;
        let compressed = u64::MAX - self.decoder.get_ref().limit();
        let ratio = self.limits.expansion_ratio;
        if self.expanded > self.limits.free_expansion.max(compressed * ratio) {
            let message = format!("it expands to more than {ratio} times its size");
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
        }
        Ok(length)
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use coreplan_sources::ErrorKind;
    use flate2::Compression;
    use flate2::write::GzEncoder;

    use super::*;

    fn line(client: usize, name: usize) -> String {
        format!(
            "[INFO] 10.0.0.{client}:1 - 1 \"A IN n{name}.test. udp 30 false 512\" NOERROR qr 64 0.1s\n"
        )
    }

    fn read(log: &[u8]) -> Result<LogReader, Error> {
        let mut reader = LogReader::new(&[]);
        reader.limits = Limits {
            line_bytes: 200,
            questions: 3,
            combinations: 5,
            free_expansion: 20_000,
            ..LIMITS
        };
        reader.read("log", log)?;
        Ok(reader)
    }

    fn refusal(log: &[u8]) -> String {
        let error = read(log).err().expect("the log is past a limit");
        assert_eq!(error.kind(), ErrorKind::Limit);
        error.message().into()
    }

    fn gzip(text: &str) -> Vec<u8> {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::best());
        encoder.write_all(text.as_bytes()).unwrap();
        encoder.finish().unwrap()
    }

    #[test]
    fn repeats_take_no_room() {
        let reader = read(line(1, 1).repeat(1_000).as_bytes()).unwrap();
        assert_eq!((reader.queries, reader.counts.len()), (1_000, 1));
    }

    #[test]
    fn a_log_past_a_limit_is_refused_at_its_line() {
        let names: String = (0..9).map(|name| line(1, name)).collect();
        assert_eq!(
            refusal(names.as_bytes()),
            "log:4: there are more than 3 distinct questions"
        );
        let clients: String = (0..9).map(|client| line(client, 1)).collect();
        assert!(
            refusal(clients.as_bytes())
                .starts_with("log:6: there are more than 5 distinct combinations")
        );
        let long = line(1, 1) + &"x".repeat(201);
        assert_eq!(
            refusal(long.as_bytes()),
            "log:2: the line is longer than 200 bytes"
        );
    }

    #[test]
    fn a_gzip_bomb_is_refused() {
        assert!(read(&gzip(&line(1, 1).repeat(200))).is_ok());
        let bomb = gzip(&(line(1, 1) + &"\n".repeat(100_000)));
        assert_eq!(
            refusal(&bomb),
            "cannot read log: it expands to more than 100 times its size"
        );
    }
}
