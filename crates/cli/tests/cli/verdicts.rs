//! Designs that look well in a run and are not. Each file in `cases/verdicts` stands for a kind of wrong `pass`.

use std::path::Path;

use crate::support::Folder;

/// Runs a command among the cases, and checks its exit status, its verdict, and what its first finding is about.
#[track_caller]
fn gives(command: &str, verdict: &str, kind: &str) -> String {
    let folder = Folder::new();
    for file in std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases/verdicts")).unwrap() {
        let file = file.unwrap();
        folder.write(file.file_name().to_str().unwrap(), std::fs::read(file.path()).unwrap());
    }
    let ended = folder.wiretime(&command.split(' ').chain(["--json", "-"]).collect::<Vec<_>>());
    let (results, status) = (ended.json(), [("pass", 0), ("fail", 1), ("open", 3)]);
    let first = &results["findings"][0];
    assert_eq!(results["verdict"], verdict, "{command}: {first}");
    assert!(status.contains(&(verdict, ended.status)), "{command}: exit status {}", ended.status);
    if verdict != "pass" {
        assert_eq!((&first["level"], &first["kind"]), (&verdict.into(), &kind.into()), "{command}: {first}");
    }
    first["text"].as_str().unwrap_or_default().into()
}

#[test]
fn a_trigger_that_is_cut_loses_the_rest_of_a_chain_through_a_task() {
    for command in ["run", "bound", "check"] {
        assert!(gives(&format!("{command} task-chain-cut.toml"), "fail", "cut").starts_with("trip"));
    }
    gives("bound task-chain-single-point.toml", "pass", "");
    gives("failures task-chain-single-point.toml", "fail", "single_failure");
}

#[test]
fn an_overloaded_can_bus_fails_with_or_without_receivers() {
    assert!(gives("run can-starved.dbc", "fail", "overload").contains("129.6 %"));
    gives("bound can-no-receiver.toml", "fail", "overload");
}

#[test]
fn a_file_is_judged_whole() {
    assert!(gives("run unfinished-file.toml", "fail", "unfinished").contains("685 segments"));
}

#[test]
fn a_deadline_that_no_frame_tested_is_open_until_a_bound_or_a_static_check_settles_it() {
    gives("run untested.toml", "open", "untested");
    gives("sweep untested.toml --vary seed=1,2", "open", "case");
    gives("check untested.toml", "pass", "");
    gives("run untested.toml --set flow.trip.deadline=1us", "fail", "least_delay");
}

#[test]
fn locks_taken_in_opposite_orders_are_never_guaranteed() {
    gives("bound deadlock.toml", "open", "deadlock");
}

#[test]
fn a_shaper_that_is_slower_than_its_stream_fails_before_a_frame_is_late() {
    let finding = gives("run shaper-too-slow.toml", "fail", "overload");
    assert!(finding.contains("needs 24.32 Mbit/s") && finding.contains("its shaper gives 20 Mbit/s"), "{finding}");
}

#[test]
fn streams_with_one_address_cannot_be_filtered_apart() {
    gives("bound one-address.toml", "fail", "overload");
}

#[test]
fn lucky_phases_pass_only_a_plain_run() {
    gives("run lucky-phase.toml", "pass", "");
    assert!(gives("run lucky-phase.toml --bounds", "fail", "bound").contains("2.16 ms"));
    assert!(gives("check lucky-phase.toml", "fail", "witness").contains("2.16 ms"));
}

#[test]
fn a_check_is_a_guarantee_a_miss_or_open() {
    gives("check example:substation", "pass", "");
    gives("check example:networked-servo --set bus.net.protocol=tdma", "fail", "loop_limit");
    gives("check example:wifi", "open", "no_bound");
}

#[test]
fn prp_from_an_scd_holds_when_the_scenario_gives_the_switches() {
    gives("failures prp-own-cabling.toml --duration 5ms", "pass", "");
}

#[test]
fn a_ring_whose_delays_keep_growing_gets_no_pass() {
    gives("bound slow-ring.toml", "fail", "bound");
}

#[test]
fn a_limit_search_offers_no_rate_that_is_overloaded() {
    // The stream needs (1230 + 20) * 8 bits each millisecond, and the run is too short for its queue to show.
    let folder = Folder::with(
        "duration = '3ms'\nlink.cable.between = ['a', 'b']\n\
         flow.f = { from = 'a', to = 'b', size = '1230B', period = '1ms', deadline = '10ms' }",
    );
    let ended = folder.wiretime(&["sweep", "s.toml", "--find-limit", "ethernet.rate=5Mbit/s..20Mbit/s", "--json", "-"]);
    assert_eq!(ended.json()["limits"][0]["limit"], "10Mbit/s");
}

#[test]
fn an_imported_station_is_held_to_the_traffic_that_its_file_does_not_list() {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/samples/scl/compas-demo-substation.scd");
    if !file.exists() {
        return eprintln!("skipped: the samples are absent");
    }
    let status =
        |settings: &[&str]| Folder::new().wiretime(&[&["check", file.to_str().unwrap()], settings].concat()).status;
    assert!([1, 3].contains(&status(&[])));
    assert_eq!(status(&["--set", "ethernet.best_effort=0B"]), 0);
}

#[test]
fn an_imported_deadline_in_the_queue_of_unlisted_traffic_is_open_until_that_traffic_is_stated() {
    gives("check prp-bay.scd", "pass", "");
    gives("check prp-bay.scd --set flow.*.priority=0", "open", "best_effort");
    gives("check prp-bay.scd --set switch.*.queues=1", "open", "best_effort");
    gives("check prp-bay.scd --set flow.*.priority=0 --set ethernet.best_effort=0B", "pass", "");
}
