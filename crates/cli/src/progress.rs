//! A line on the terminal that shows that a long run is getting on.

use std::io::{self, IsTerminal, Write};
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

/// A run that ends sooner shows nothing.
const QUIET: Duration = Duration::from_secs(1);
const TICK: Duration = Duration::from_millis(100);

static LINE: Mutex<Line> = Mutex::new(Line {
    stages: 0,
    total: 0,
    width: 0,
});
static DONE: AtomicUsize = AtomicUsize::new(0);
static BYTES_READ: AtomicU64 = AtomicU64::new(0);
static IS_WATCHED: LazyLock<bool> = LazyLock::new(|| {
    let has_reader = io::stderr().is_terminal()
        && std::env::var_os("TERM").is_none_or(|terminal| terminal != "dumb");
    has_reader && thread::Builder::new().spawn(draw).is_ok()
});

struct Line {
    /// How many stages are under way, since one may start others.
    stages: usize,
    total: usize,
    /// The width of the text that is on the screen.
    width: usize,
}

/// Work during which nothing is printed. The line is erased when the last one is dropped.
pub struct Stage(());

impl Stage {
    /// `None` unless standard error is a terminal.
    pub fn start(tasks: usize) -> Option<Self> {
        if !*IS_WATCHED {
            return None;
        }
        let mut line = line();
        line.stages += 1;
        line.total += tasks;
        Some(Self(()))
    }

    pub fn advance(&self) {
        DONE.fetch_add(1, Relaxed);
    }

    /// Counts bytes of a large file that have been read.
    pub fn add_bytes(&self, count: usize) {
        BYTES_READ.fetch_add(count as u64, Relaxed);
    }
}

impl Drop for Stage {
    fn drop(&mut self) {
        let mut line = line();
        line.stages -= 1;
        if line.stages == 0 {
            line.show("");
            line.total = 0;
            DONE.store(0, Relaxed);
        }
    }
}

impl Line {
    /// Spaces erase on every terminal, with or without escape sequences.
    fn show(&mut self, text: &str) {
        let width = std::mem::replace(&mut self.width, text.len());
        if width + text.len() > 0 {
            let _ = io::stderr().write_all(format!("{text:width$}\r").as_bytes());
        }
    }
}

fn line() -> MutexGuard<'static, Line> {
    LINE.lock().unwrap_or_else(PoisonError::into_inner)
}

fn draw() {
    let started = Instant::now();
    thread::sleep(QUIET);
    loop {
        let mut line = line();
        if line.stages > 0 {
            let mut text = format!("working: {} s", started.elapsed().as_secs());
            let mebibytes = BYTES_READ.load(Relaxed) >> 20;
            if mebibytes > 0 {
                text += &format!(", {mebibytes} MiB read");
            }
            if line.total > 1 {
                text += &format!(", {} of {} done", DONE.load(Relaxed), line.total);
            }
            line.show(&text);
        }
        drop(line);
        thread::sleep(TICK);
    }
}
