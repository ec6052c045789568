//! A kubelet's probe counters, and what successive readings of them prove.

use std::{
    collections::HashMap,
    io::BufRead,
    time::{Duration, Instant},
};

use prometheus_parse::{Scrape, Value};

const PROBES: &str = "prober_probe_total{";
const LIVENESS: &str = r#"probe_type="Liveness""#;
const START: &str = "process_start_time_seconds";
/// Three times what 250 Pods of 5 containers, each with 3 probes, come to.
const MAX_ANSWER: usize = 32 << 20;
/// How often a kubelet is read while one of its containers is in doubt.
const HURRY: Duration = Duration::from_secs(1);
/// A reading that is overdue by this much no longer shows that a container fails.
const STALE: Duration = Duration::from_secs(5);

/// Keeps the few lines of an answer that matter, as it arrives. Most of it is histograms.
#[derive(Default)]
pub struct Sieve {
    kept: Vec<String>,
    line: Vec<u8>,
    size: usize,
}

impl Sieve {
    /// `None` if the answer cannot be a kubelet's.
    pub fn add(&mut self, mut chunk: &[u8]) -> Option<()> {
        self.size += chunk.len();
        while chunk.read_until(b'\n', &mut self.line).ok()? > 0 && self.line.ends_with(b"\n") {
            if self.line.starts_with(PROBES.as_bytes()) || self.line.starts_with(START.as_bytes()) {
                let line = str::from_utf8(&self.line).ok()?;
                if line.starts_with(START) || line.contains(LIVENESS) {
                    self.kept.push(line.to_owned());
                }
            }
            self.line.clear();
        }
        (self.size <= MAX_ANSWER).then_some(())
    }

    /// `None` unless all of it is understood: a line that was skipped might hold the successes.
    pub fn finish(self, asked: Instant, answered: Instant) -> Option<Reading> {
        let lines = self.kept.len();
        let samples = Scrape::parse(self.kept.into_iter().map(Ok)).ok()?.samples;
        let (mut process, mut counts) = (None, HashMap::<_, HashMap<_, Counts>>::new());
        for sample in &samples {
            let Value::Untyped(value @ 0.0..1e15) = sample.value else { return None };
            if sample.metric == START {
                process = Some(value.to_bits());
                continue;
            }
            let label = |name| sample.labels.get(name).map(|value| value.to_owned());
            let pod = counts.entry(label("pod_uid")?).or_default();
            let counts = pod.entry(label("container")?).or_default();
            match &*label("result")? {
                "successful" => counts.passed = value as u64,
                "failed" => counts.failed = value as u64,
                _ => {}
            }
        }
        let process = process.filter(|_| samples.len() == lines && self.line.is_empty())?;
        Some(Reading { process, counts, asked, answered })
    }
}

#[derive(Clone, Copy, Default)]
struct Counts {
    passed: u64,
    failed: u64,
}

/// One kubelet's liveness counters, by Pod uid and container.
pub struct Reading {
    /// Changes when the kubelet restarts, which resets the counters.
    process: u64,
    counts: HashMap<String, HashMap<String, Counts>>,
    asked: Instant,
    answered: Instant,
}

/// What the counters say of a container. The worst of its containers is a Pod's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    /// Its probe has passed ever since this time.
    Passing(Instant),
    Unknown,
    /// Its last probe may have failed.
    Suspect,
    /// It has reached its threshold. Its last failure was in a probe that began after this time.
    Failing(Instant),
}

/// The readings of one run of one container.
#[derive(Clone, Debug, Default)]
pub struct Evidence {
    last: Option<(u64, (u64, u64), Instant)>,
    /// The failures that are certain to have had no success between or after them.
    streak: u64,
    failed_after: Option<Instant>,
    passing_since: Option<Instant>,
    is_suspect: bool,
}

/// A probe as its author wrote it.
#[derive(Clone, Copy, Debug)]
pub struct Probe {
    pub threshold: u32,
    pub period: Duration,
}

impl Evidence {
    pub fn add(&mut self, reading: &Reading, pod: &str, container: &str) {
        // A counter appears when it first counts.
        let counts = reading.counts.get(pod).and_then(|pod| pod.get(container));
        let Counts { passed, failed } = counts.copied().unwrap_or_default();
        let growth =
            self.last.filter(|last| last.0 == reading.process).and_then(|(_, last, at)| {
                Some((passed.checked_sub(last.0)?, failed.checked_sub(last.1)?, Some(at)))
            });
        if growth.is_none() {
            *self = Self::default();
        }
        self.last = Some((reading.process, (passed, failed), reading.asked));
        match growth.unwrap_or((passed, failed, None)) {
            (0, 0, _) => {}
            (_, 0, _) => {
                (self.streak, self.is_suspect) = (0, false);
                self.passing_since.get_or_insert(reading.answered);
            }
            (passed, failed, since) => {
                // With a success among them, or no reading before them, their order is unknown.
                self.streak = if passed == 0 && since.is_some() { self.streak + failed } else { 0 };
                (self.failed_after, self.passing_since, self.is_suspect) = (since, None, true);
            }
        }
    }

    pub fn verdict(&self, probe: Probe, now: Instant) -> Verdict {
        let is_fresh = self.last.is_some_and(|(.., at)| now - at < self.interval(probe) + STALE);
        match (self.passing_since, self.failed_after) {
            (Some(since), _) => Verdict::Passing(since),
            (_, Some(after)) if is_fresh && self.streak >= probe.threshold.into() => {
                Verdict::Failing(after.checked_sub(probe.period).unwrap_or(after))
            }
            _ if is_fresh && self.is_suspect => Verdict::Suspect,
            _ => Verdict::Unknown,
        }
    }

    /// How soon the next reading is due. At under two periods, at most two failures go uncounted.
    pub fn interval(&self, probe: Probe) -> Duration {
        let interval = match self.is_suspect {
            false => probe.period * 9 / 5,
            true if self.streak < probe.threshold.into() => HURRY,
            true => probe.period / 2,
        };
        interval.clamp(HURRY, Duration::from_secs(60))
    }
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    const PROBE: Probe = Probe { threshold: 3, period: Duration::from_secs(10) };

    pub fn answer(process: u32, passed: u64, failed: u64) -> String {
        let line = |kind, result, count| {
            format!(
                "{PROBES}container=\"app\",pod_uid=\"u\",probe_type=\"{kind}\",result=\"{result}\"}} {count}\n"
            )
        };
        let lines = [
            "# TYPE prober_probe_total counter\n".to_owned(),
            line("Liveness", "successful", passed),
            line("Liveness", "failed", failed),
            line("Readiness", "failed", 1000),
            format!("{START} {process}.5e+09\n"),
        ];
        lines.into_iter().filter(|line| !line.ends_with(" 0\n")).collect()
    }

    pub fn read(text: &str, at: Instant) -> Option<Reading> {
        let mut sieve = Sieve::default();
        text.as_bytes().chunks(7).try_for_each(|chunk| sieve.add(chunk))?;
        sieve.finish(at, at)
    }

    /// The first letter of the verdict after each reading of (process, passed, failed).
    fn verdicts(readings: &[(u32, u64, u64)]) -> String {
        let (mut evidence, now) = (Evidence::default(), Instant::now());
        let verdict = |&(process, passed, failed)| {
            evidence.add(&read(&answer(process, passed, failed), now).unwrap(), "u", "app");
            format!("{:?}", evidence.verdict(PROBE, now)).remove(0)
        };
        readings.iter().map(verdict).collect()
    }

    #[test]
    fn a_container_fails_at_its_threshold_until_it_passes() {
        assert_eq!(verdicts(&[(1, 5, 0), (1, 5, 2), (1, 5, 3), (1, 5, 3), (1, 6, 3)]), "PSFFP");
        assert_eq!(verdicts(&[(1, 0, 0), (1, 0, 3)]), "UF");
    }

    #[test]
    fn failures_count_only_with_no_success_between() {
        assert_eq!(verdicts(&[(1, 5, 0), (1, 5, 2), (1, 6, 2), (1, 6, 4)]), "PSPS");
        assert_eq!(verdicts(&[(1, 5, 0), (1, 6, 9), (1, 6, 11), (1, 6, 12)]), "PSSF");
    }

    #[test]
    fn a_first_reading_and_a_reset_prove_no_failure() {
        assert_eq!(verdicts(&[(1, 0, 50), (1, 0, 52), (1, 0, 53)]), "SSF");
        assert_eq!(verdicts(&[(1, 5, 0), (1, 5, 2), (1, 0, 4), (1, 0, 5)]), "PSSS");
        assert_eq!(verdicts(&[(1, 5, 0), (1, 5, 2), (2, 5, 9), (2, 5, 10)]), "PSSS");
    }

    #[test]
    fn doubt_hurries_the_readings_and_a_stale_one_proves_nothing() {
        let (mut evidence, now) = (Evidence::default(), Instant::now());
        let intervals = [0, 1, 3].map(|failed| {
            evidence.add(&read(&answer(1, 5, failed), now).unwrap(), "u", "app");
            evidence.interval(PROBE).as_secs()
        });
        assert_eq!(intervals, [18, 1, 5]);
        assert_eq!(evidence.verdict(PROBE, now + Duration::from_secs(10)), Verdict::Unknown);
    }

    #[test]
    fn an_answer_that_is_not_wholly_understood_is_no_reading() {
        let good = answer(1, 5, 7);
        assert!(read(&good, Instant::now()).is_some());
        for bad in [
            String::new(),
            "<html>\n".to_owned(),
            good.trim_end().to_owned(),
            good.replace(START, "other"),
            good.replace("} 5", "} five"),
            good.replace("} 7", "} NaN"),
            good.replace("} 7", "} -1"),
            good.replace("} 7", "} +Inf"),
            good.replace("pod_uid", "uid"),
        ] {
            assert!(read(&bad, Instant::now()).is_none(), "{bad}");
        }
        assert_eq!(Sieve::default().add(&vec![b'x'; MAX_ANSWER + 1]), None);
    }
}
