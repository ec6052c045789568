//! Measuring, and printing tables.

use std::time::{Duration, Instant};

pub type Contender<'c> = Box<dyn FnMut() + 'c>;

/// The median time of each, in microseconds. They take turns, so drift affects all alike.
pub fn race(mut contenders: Vec<Contender>, budget: Duration) -> Vec<f64> {
    let (start, mut samples) = (Instant::now(), vec![Vec::new(); contenders.len()]);
    while samples[0].len() < 15 || start.elapsed() < budget {
        for (contender, samples) in contenders.iter_mut().zip(&mut samples) {
            // The first run brings the module's code back into the processor's caches.
            contender();
            for _ in 0..5 {
                let start = Instant::now();
                contender();
                samples.push(start.elapsed().as_secs_f64() * 1e6);
            }
        }
    }
    samples.into_iter().map(|samples| quantile(samples, 0.5)).collect()
}

pub fn quantile(mut samples: Vec<f64>, share: f64) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[((samples.len() - 1) as f64 * share).round() as usize]
}

pub fn table(caption: &str, columns: &[&str]) {
    println!("\n{caption}\n\n| {} |\n|{}", columns.join(" | "), "---|".repeat(columns.len()));
}

pub fn row(name: &str, cells: impl IntoIterator<Item = String>) {
    println!("| {name} | {} |", cells.into_iter().collect::<Vec<_>>().join(" | "));
}
