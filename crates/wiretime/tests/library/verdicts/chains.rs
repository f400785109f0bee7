//! A requirement rests on every step before it in its chain.

use wiretime::verdict::{Kind, Level};
use wiretime::{RunOptions, Verdict};

use super::{level_of, parse, run};

/// A sample each millisecond reaches a task, which trips.
const CHAIN: &str = "duration = '10ms'
    switch.s.ports = ['mu', 'relay', 'breaker']
    flow.sample = { from = 'mu', to = 'relay', size = '100B', period = '1ms' }
    flow.trip = { from = 'relay', to = 'breaker', size = '100B', deadline = '1ms' }\n";
const DIRECT: &str = "task.t = { node = 'relay', trigger = 'sample', compute = '10us', send = 'trip' }\n";
const THROUGH_A_MAILBOX: &str = "processor.relay.mailbox.m.size = 4
    task.t = { node = 'relay', trigger = 'sample', steps = [{ post = 'm' }] }
    task.u = { node = 'relay', period = '1ms', steps = [{ fetch = 'm' }, { send = 'trip' }], deadline = '1s' }\n";
const THROUGH_ANOTHER_TASK: &str = "task.t = { node = 'relay', trigger = 'sample', steps = [{ start = 'u' }] }
    task.u = { node = 'relay', compute = '10us', send = 'trip' }\n";

#[test]
fn samples_that_are_lost_for_a_while_are_trips_that_are_lost() {
    for tasks in [DIRECT, THROUGH_ANOTHER_TASK] {
        assert_eq!(run(&parse(&format!("{CHAIN}{tasks}"))).verdict, Verdict::Pass);
        let fault = "fault.cut = { link = ['mu', 's'], at = '2.5ms', until = '5.5ms' }";
        let document = parse(&format!("{CHAIN}{tasks}{fault}"));
        let results = run(&document);
        let trip = &results.flows[1];
        assert_eq!((results.verdict, trip.sent, trip.lost, trip.losses["fault"]), (Verdict::Fail, 10, 3, 3));
        assert_eq!(wiretime::bound(&document).unwrap().flows[1].worst.bound, None);
    }
}

#[test]
fn a_lasting_cut_fails_whatever_carries_the_chain() {
    for tasks in [DIRECT, THROUGH_A_MAILBOX, THROUGH_ANOTHER_TASK] {
        let results = run(&parse(&format!("{CHAIN}{tasks}fault.cut = {{ device = 'mu', at = '9.5ms' }}")));
        assert_eq!(
            (results.flows[1].verdict, level_of(Kind::Cut, &results.findings)),
            (Verdict::Fail, Some(Level::Fail))
        );
    }
}

#[test]
fn a_flow_that_nothing_ever_sends_is_not_guaranteed() {
    let silent = CHAIN.replace("period = '1ms'", "at = []");
    let check = wiretime::check(&parse(&format!("{silent}{DIRECT}")), &RunOptions::default()).unwrap();
    assert_eq!((check.verdict, level_of(Kind::NeverSent, &check.findings)), (Verdict::Open, Some(Level::Open)));
}

#[test]
fn the_least_delay_counts_from_the_start_of_a_chain() {
    // Twice (8.64 + 0.5 + 8 + 8.64 + 0.5) us, and the reaction.
    let least = |deadline: &str| {
        let chain = CHAIN
            .replace("deadline = '1ms'", &format!("trigger = 'sample', reaction = '1ms', deadline = '{deadline}'"));
        level_of(Kind::LeastDelay, &run(&parse(&chain)).findings)
    };
    assert_eq!((least("1052.56us"), least("1052.55us")), (None, Some(Level::Fail)));
}
