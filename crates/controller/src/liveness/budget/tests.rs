use std::{sync::LazyLock, time::Instant};

use podwright::probe_backup::MaxUnavailable;

use super::{Obstacle::*, Step::*, *};

static START: LazyLock<Instant> = LazyLock::new(Instant::now);

/// A workload whose ledger was opened at second 1000.
struct Case {
    ledger: Ledger,
    budget: MaxUnavailable,
    now: i64,
    /// Whether the API server has Pods that the guard has yet to see.
    is_behind: bool,
}

fn case(kind: &str, budget: &str) -> Case {
    let workload = Workload { kind: kind.to_owned(), ..Workload::default() };
    Case {
        ledger: Ledger { workload, ..Ledger::default() },
        budget: budget.parse().unwrap(),
        now: 1000,
        is_behind: false,
    }
}

fn evict(name: &str) -> Step<String> {
    Evict(name.to_owned())
}

impl Case {
    /// Each Pod is `name:flags`. It is Ready and passing, unless it is `f`ailing, `l`ast seen
    /// failing long ago, `s`uspect, `u`nknown, `n`ot Ready or `t`erminating. `r` is a replacement.
    fn step(&mut self, text: &str) -> Step<String> {
        let second = |second| Timestamp::from_second(second).unwrap();
        let pod = |text: &str| {
            let (name, flags) = text.split_once(':').unwrap_or((text, ""));
            let has = |flag| flags.contains(flag);
            let member = Member {
                uid: format!("{name}{}", if has('r') { "-new" } else { "" }),
                name: name.to_owned(),
                created: second(if has('r') { 1001 } else { 999 }),
                is_ready: !has('n'),
                is_terminating: has('t'),
                budget: self.budget,
            };
            let after = |seconds| *START + Duration::from_secs(seconds);
            let verdicts = [
                ('f', Verdict::Failing(after(2))),
                ('l', Verdict::Failing(after(0))),
                ('s', Verdict::Suspect),
                ('u', Verdict::Unknown),
            ];
            (
                member,
                verdicts.iter().find(|it| has(it.0)).map_or(Verdict::Passing(after(1)), |it| it.1),
            )
        };
        let pods: Vec<_> = text.split_whitespace().map(pod).collect();
        let clock = Clock { opened: second(1000), started: second(0), now: second(self.now) };
        match decide(&mut self.ledger, &pods, &clock) {
            Evict(pod) => Evict(pod.name.clone()),
            Release(pod) => Release(pod.name.clone()),
            Forget(pod) if self.is_behind => Forget(pod),
            Forget(_) => self.step(text),
            Wait(obstacle) => Wait(obstacle),
            Close => Close,
        }
    }

    fn later(&mut self, seconds: i64) -> &mut Self {
        self.now += seconds;
        self
    }
}

#[test]
fn a_replacement_counts_until_it_is_ready_and_has_passed() {
    let mut case = case("ReplicaSet", "1");
    assert_eq!(case.step("a:f b:f c"), evict("a"));
    for pods in ["a:t b:f c", "b:f c", "b:f c x:rnu", "b:f c x:ru", "b:f c x:rn", "b:f c x:rs"] {
        assert_eq!(case.step(pods), Wait(Some(Budget)), "{pods}");
    }
    assert_eq!(case.step("a:t b:f c x:r"), evict("b"));
    assert_eq!(case.step("c x:r y:rnu"), Wait(None));
    assert_eq!(case.step("c x:r y:r"), Close);
}

#[test]
fn a_larger_budget_replaces_that_many() {
    for budget in ["2", "26%"] {
        let mut case = case("ReplicaSet", budget);
        assert_eq!(case.step("a:f b:f c:f d:f"), evict("a"));
        assert_eq!(case.step("a:t b:f c:f d:f"), evict("b"));
        assert_eq!(case.step("c:f d:f x:ru"), Wait(Some(Budget)));
        assert_eq!(case.step("c:f d:f x:r"), evict("c"));
        assert_eq!(case.step("d:f x:r"), Wait(Some(Budget)));
    }
    assert_eq!(case("ReplicaSet", "0").step("a:f b"), Wait(Some(Forbidden)));
}

#[test]
fn a_failing_replacement_alone_is_tried_again_with_a_back_off() {
    let mut case = case("ReplicaSet", "1");
    assert_eq!(case.step("a:f b:f"), evict("a"));
    for (back_off, name) in [10, 20, 40, 80, 160, 300, 300].into_iter().zip('p'..) {
        let pods = format!("b:f {name}:rf");
        assert_eq!(case.later(back_off - 1).step(&pods), Wait(Some(ReplacementFails)));
        assert_eq!(case.later(1).step(&pods), evict(&name.to_string()));
        assert_eq!(case.step("b:f"), Wait(Some(ReplacementFails)));
    }
    assert_eq!(case.step("b:f z:r"), evict("b"));
    assert_eq!(case.ledger.retries, 0);
}

#[test]
fn a_pause_holds_with_budget_to_spare() {
    let mut case = case("ReplicaSet", "3");
    assert_eq!(case.step("a:f b c"), evict("a"));
    assert_eq!(case.later(10).step("b:f c:f x:rf"), evict("x"));
    assert_eq!(case.step("b:f c:f x:rt y:ru"), Wait(Some(ReplacementFails)));
}

#[test]
fn the_end_of_an_outage_evicts_no_pod_for_its_old_failures() {
    let mut case = case("ReplicaSet", "1");
    assert_eq!(case.step("a:l b:l"), evict("a"));
    assert_eq!(case.step("b:l x:r"), Wait(None));
    assert_eq!(case.step("b x:r"), Close);
}

#[test]
fn an_eviction_that_did_not_happen_keeps_its_place_until_the_pod_recovers() {
    let mut case = case("ReplicaSet", "1");
    assert_eq!(case.step("a b:f"), evict("b"));
    let entered = case.ledger.clone();
    assert_eq!((case.later(5).step("a:f b:f"), &case.ledger), (evict("b"), &entered));
    assert_eq!(case.step("a:f b"), Release("b".to_owned()));
    assert_eq!(case.step("a:f b"), evict("a"));
}

#[test]
fn a_replacement_that_never_comes_counts_until_all_has_long_been_well() {
    let mut case = case("ReplicaSet", "1");
    assert_eq!(case.step("a:f b c"), evict("a"));
    assert_eq!(case.later(599).step("b c"), Wait(None));
    assert_eq!(case.later(1).step("b:f c"), Wait(Some(Overdue)));
    assert_eq!(case.step("b:s c"), Wait(None));
    assert_eq!(case.step("b c"), Close);
}

#[test]
fn a_replacement_that_is_never_ready_counts_while_it_is_there() {
    let mut case = case("DaemonSet", "1");
    assert_eq!(case.step("a:f b"), evict("a"));
    assert_eq!(case.later(9000).step("b x:rnu"), Wait(None));
    assert_eq!(case.step("b:f x:rnu"), Wait(Some(Overdue)));
    assert_eq!(case.step("b:f"), evict("b"));
}

#[test]
fn a_scale_down_after_the_replacement_came_spends_no_budget() {
    let mut case = case("ReplicaSet", "1");
    assert_eq!(case.step("a:f b:f c d"), evict("a"));
    assert_eq!(case.step("b:f c d x:ru"), Wait(Some(Budget)));
    assert_eq!(case.step("b:f c"), evict("b"));
    assert_eq!(case.step("c y:r"), Close);
}

#[test]
fn a_scale_down_while_an_eviction_is_refused_spends_no_budget() {
    let mut case = case("ReplicaSet", "1");
    assert_eq!(case.step("a:f b c d"), evict("a"));
    assert_eq!(case.step("a:f b"), evict("a"));
    assert_eq!(case.step("b x:r"), Close);
}

#[test]
fn a_guard_that_has_yet_to_see_a_replacement_must_look_for_it() {
    let mut case = case("ReplicaSet", "1");
    assert_eq!(case.step("a:f b:f"), evict("a"));
    assert_eq!(case.step("b:f x:rnu"), Wait(Some(Budget)));
    case.is_behind = true;
    assert_eq!(case.step("a:s b:f"), Forget(("x-new".to_owned(), "x".to_owned())));
}

#[test]
fn a_stateful_set_is_healed_from_its_lowest_ordinal() {
    let mut case = case("StatefulSet", "1");
    assert_eq!(case.step("db-2:s db-10:f"), Wait(None));
    assert_eq!(case.step("db-2:n db-10:f"), Wait(Some(EarlierPodUnready)));
    assert_eq!(case.step("db-2:f db-10:fn"), evict("db-2"));
    assert_eq!(case.step("db-2:t db-10:f"), Wait(Some(Budget)));
    assert_eq!(case.step("db-2:r db-10:f"), evict("db-10"));
}
