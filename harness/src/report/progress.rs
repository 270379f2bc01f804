//! How far a run has come, weighing each test by how long it took last time.

use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use runner::events::Record;
use suite::discovery::Test;

use super::narrow_terminal::NarrowTerminal;
use super::screen::print;

const BAR_STEPS: u64 = 1000;
const DOTS: usize = 50;
const DOTS_TITLE: &str = "Testing: ";

/// The progress bar, or lit's line of dots in a log.
pub struct Progress {
    display: Display,
    started: Instant,
    total: usize,
    done: usize,
    failures: usize,
    seconds_spent: f64,
    /// The earlier times of the tests that are left, and how many of them have one.
    known_left: (f64, usize),
}

enum Display {
    Bar(ProgressBar),
    /// For a log: `Testing:  0.. 10.. 20`, with how much of the line is out.
    Dots(Option<usize>),
}

impl Progress {
    pub fn start(
        tests: &[Arc<Test>],
        on_terminal: bool,
        min_interval: Duration,
    ) -> io::Result<Self> {
        let known: Vec<f64> =
            tests.iter().filter_map(|test| Some(test.previous()?.seconds)).collect();
        let display = if on_terminal {
            let per_second = (1.0 / min_interval.as_secs_f64()).clamp(1.0, 15.0) as u8;
            let bar = ProgressBar::with_draw_target(
                Some(BAR_STEPS),
                ProgressDrawTarget::term_like_with_hz(
                    Box::new(NarrowTerminal::stdout()),
                    per_second,
                ),
            );
            let bar = bar.with_style(style("green")).with_prefix(format!("0/{}", tests.len()));
            // Or a slow test would leave it blank, or behind by the updates that came too close together.
            bar.enable_steady_tick(Duration::from_secs(1) / per_second.into());
            Display::Bar(bar)
        } else {
            print(DOTS_TITLE)?;
            Display::Dots(Some(0))
        };
        let known_left = (known.iter().sum(), known.len());
        Ok(Self {
            display,
            started: Instant::now(),
            total: tests.len(),
            done: 0,
            failures: 0,
            seconds_spent: 0.0,
            known_left,
        })
    }

    /// Counts a test that has ended.
    pub fn advance(&mut self, Record { test, result }: &Record) -> io::Result<()> {
        self.done += 1;
        self.failures += usize::from(result.code.is_failure());
        self.seconds_spent += result.seconds();
        if let Some(previous) = test.previous() {
            self.known_left =
                ((self.known_left.0 - previous.seconds).max(0.0), self.known_left.1 - 1);
        }
        let share = self.share_done();
        match &mut self.display {
            Display::Bar(bar) => {
                if self.failures == 1 && result.code.is_failure() {
                    bar.set_style(style("red"));
                }
                let left = self.started.elapsed().as_secs_f64() * (1.0 - share) / share.max(1e-3);
                let (minutes, seconds) = (left.ceil() as u64 / 60, left.ceil() as u64 % 60);
                let (done, total, failures) = (self.done, self.total, self.failures);
                let failed = if failures > 0 { &format!(", {failures} failed") } else { "" };
                bar.set_prefix(format!("{done}/{total}{failed}, {minutes}:{seconds:02} left"));
                bar.set_position((share * BAR_STEPS as f64) as u64);
                Ok(())
            }
            Display::Dots(printed) => {
                let start = if printed.is_none() { DOTS_TITLE } else { "" };
                let from = printed.unwrap_or(0);
                let to = *printed.insert(from.max((share * DOTS as f64) as usize));
                let mark = |step: usize| match step % 5 {
                    0 => format!("{:2}", step * 2),
                    1 => String::new(),
                    2 | 3 => ".".to_owned(),
                    _ => " ".to_owned(),
                };
                print(&(start.to_owned() + &(from..to).map(mark).collect::<String>()))
            }
        }
    }

    fn share_done(&self) -> f64 {
        let (known_seconds, known) = self.known_left;
        let average = (self.seconds_spent + known_seconds) / (self.done + known) as f64;
        let left = known_seconds + average * (self.total - self.done - known) as f64;
        if self.done == self.total {
            1.0
        } else {
            self.seconds_spent / (self.seconds_spent + left).max(f64::MIN_POSITIVE)
        }
    }

    /// Prints whole lines, with the display out of their way.
    pub fn print_above(&mut self, lines: &str) -> io::Result<()> {
        match &mut self.display {
            Display::Bar(bar) => bar.suspend(|| print(lines)),
            Display::Dots(printed) => print(&[printed.take().map_or("", |_| "\n"), lines].concat()),
        }
    }

    /// Erases the bar, or ends the line of dots.
    pub fn finish(mut self) -> io::Result<()> {
        if let Display::Bar(bar) = &self.display {
            bar.finish_and_clear();
            return Ok(());
        }
        self.print_above("")
    }
}

fn style(colour: &str) -> ProgressStyle {
    let template = format!("{{percent:>3}}% [{{wide_bar:.{colour}}}] {{prefix}}");
    ProgressStyle::with_template(&template)
        .unwrap_or_else(|_| ProgressStyle::default_bar())
        .progress_chars("=>-")
}
