//! `ask COREFILE QUESTIONS ROUNDS` puts each `NAME TYPE` line to the library, and prints how many got records.
//!
//! It is `query --batch` without the JSON, as a process, so that `compare` can take its CPU time.
#![allow(clippy::disallowed_methods)]

use std::error::Error;
use std::sync::Arc;
use std::{env, fs};

use coreplan::{MemoryFiles, Project, Question, Settings};

fn main() -> Result<(), Box<dyn Error>> {
    let [_, corefile, questions, rounds] = &env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: ask COREFILE QUESTIONS ROUNDS".into());
    };
    let files = MemoryFiles::from_iter([("Corefile", fs::read_to_string(corefile)?)]);
    let project = Project::open(Arc::new(files), &["Corefile".into()], &Settings::default())?;
    let lines = fs::read_to_string(questions)?;
    let questions: Vec<Question> = lines
        .lines()
        .filter_map(|line| line.split_once(' '))
        .map(|(name, kind)| Question::new(name, kind))
        .collect();
    let mut answered = 0;
    for question in (0..rounds.parse()?).flat_map(|_: u32| &questions) {
        answered += usize::from(!project.query(question)?.answer.is_empty());
    }
    println!("{answered}");
    Ok(())
}
