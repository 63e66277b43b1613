//! What CoreDNS leaves to chance, decided in a way that can be repeated.

use std::collections::VecDeque;

/// The source of every choice in one session.
#[derive(Clone, Debug, Default)]
pub struct Dice {
    /// The first results. After them, each choice falls on its first option, unless there is a seed.
    script: Vec<usize>,
    seed: Option<u64>,
    /// For each choice so far, how many options it had.
    options: Vec<usize>,
}

impl Dice {
    /// Dice whose choices are spread evenly, and are the same in every session.
    pub fn seeded() -> Self {
        Self {
            seed: Some(0),
            ..Self::default()
        }
    }

    /// One of the numbers below `options`.
    pub fn choose(&mut self, options: usize) -> usize {
        if options < 2 {
            return 0;
        }
        let scripted = self.script.get(self.options.len()).copied();
        self.options.push(options);
        let Some(seed) = &mut self.seed else {
            return scripted.unwrap_or(0);
        };
        // This is Knuth's linear congruential generator, whose high bits are the good ones.
        *seed = seed
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        (*seed >> 33) as usize % options
    }

    /// How many choices they have made.
    pub fn throws(&self) -> usize {
        self.options.len()
    }
}

/// One of the courses that chance can take.
#[derive(Clone, Debug)]
pub struct Course<T> {
    /// Its probability.
    pub share: f64,
    pub result: T,
}

/// What [`explore`] found.
#[derive(Clone, Debug)]
pub struct Courses<T> {
    /// The first is the one in which every choice falls on its first option.
    pub all: Vec<Course<T>>,
    /// Whether the limit left none out.
    pub is_complete: bool,
}

/// Long courses are costly, so the search stops once it has made so many choices for each course that it may follow.
const CHOICES_FOR_EACH_COURSE: usize = 16;

/// Calls `run` once for each course that chance can take, but `limit` times at most. `run` hands the dice back.
///
/// A run shows which choices come up along its course. Each other option of each such choice is the start of another
/// course. They are taken breadth first, so those that differ from the first course in one choice come before the rest.
pub fn explore<T>(limit: usize, mut run: impl FnMut(Dice) -> (T, Dice)) -> Courses<T> {
    let mut scripts = VecDeque::from([Vec::new()]);
    let mut courses = Courses {
        all: Vec::new(),
        is_complete: true,
    };
    let mut choices = 0;
    while let Some(script) = scripts.pop_front() {
        if choices > limit * CHOICES_FOR_EACH_COURSE {
            courses.is_complete = false;
            break;
        }
        let (result, dice) = run(Dice {
            script,
            ..Dice::default()
        });
        choices += dice.throws();
        let share = dice
            .options
            .iter()
            .map(|options| 1.0 / *options as f64)
            .product();
        courses.all.push(Course { share, result });
        for (position, &options) in dice.options.iter().enumerate().skip(dice.script.len()) {
            for option in 1..options {
                if courses.all.len() + scripts.len() >= limit {
                    courses.is_complete = false;
                    break;
                }
                let mut script = dice.script.clone();
                script.resize(position, 0);
                script.push(option);
                scripts.push_back(script);
            }
        }
    }
    courses
}
