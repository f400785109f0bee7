//! What must hold on any network, tried on random ones that mix every feature.

use wiretime::devs::Random;
use wiretime::net::{Detail, Network};
use wiretime::{Results, Simulation, Time};

use super::support::*;

struct Dice(Random);

impl Dice {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.0.below(choices.len() as u64) as usize]
    }
}

const NODES: [&str; 4] = ["a", "b", "c", "d"];

/// Each network, with a link and a device that can fail.
const NETWORKS: [(&str, &str, &str); 10] = [
    ("switch.s.ports = ['t', 'u', 'a']\nswitch.t.ports = ['b']\nswitch.u.ports = ['v', 'c']\nswitch.v.ports = ['d']", "u-v", "u"),
    ("switch.t.ports = ['a', 's']\nswitch.s.ports = ['b', 'u', 'v']\nswitch.u.ports = ['c']\nswitch.v.ports = ['d']", "t-s", "v"),
    (
        "switch.s.ports = ['a', 'b', 't']\nswitch.t.ports = ['c', 'd']\nswitch.u.ports = ['a', 'c', 'v']
        switch.v.ports = ['b', 'd']\nfault.y = { link = 'u-v', bit_error_rate = 2e-4 }
        node.a.redundancy = 'prp'\nnode.b.redundancy = 'prp'\nnode.c.redundancy = 'prp'\nnode.d.redundancy = 'prp'",
        "s-t",
        "t",
    ),
    ("switch.s.ports = ['a', 'b', 'c', 'd']", "s-a", "s"),
    ("switch.s.ports = ['a', 't', 'u']\nswitch.t.ports = ['b', 'u']\nswitch.u.ports = ['c', 'd']", "s-u", "t"),
    ("switch.s.ports = ['a', 'h']\nhub.h.ports = ['b', 'i']\nhub.i.ports = ['c']\ncoax.k.ports = ['s', 'd']", "h-b", "h"),
    ("switch.s.ports = ['a', 'b']\nswitch.t.ports = ['b', 'c', 'd']\nnode.b.gateway = true", "t-b", "b"),
    (
        "switch.s.ports = ['a', 'b']\nswitch.t.ports = ['a', 'b']\nnode.a.redundancy = 'prp'\nnode.b.redundancy = 'prp'
        redbox.r = { redundancy = 'prp', pair = ['s', 't'], ports = ['c', 'd'] }",
        "s-a",
        "t",
    ),
    (
        "link.ab.between = ['a', 'b']\nnode.a.redundancy = 'hsr'\nnode.b.redundancy = 'hsr'\nnode.b.forwarding = 'cut-through'
        redbox.r = { redundancy = 'hsr', pair = ['a', 'b'], ports = ['s'] }\nswitch.s.ports = ['c', 'd']",
        "ab",
        "a",
    ),
    ("switch.s.ports = ['a', 'b', 't']\nswitch.t.ports = ['c', 'd']\nlink.up = { between = ['s', 't'], rate = '30Mbit/s' }", "up", "s"),
];

fn scenario(seed: u64) -> String {
    let dice = &mut Dice(Random::new(seed, 0, "scenarios"));
    let (network, link, device) = dice.pick(&NETWORKS);
    let shaping = dice.pick(&[
        "",
        "",
        "express = [6, 7]",
        "idle_slope.4 = '30Mbit/s'",
        "express = [7], idle_slope.0 = '12Mbit/s', gates = [{ open = [0, 1, 7], duration = '500us' }, { open = [4, 7], duration = '450us' }]",
    ]);
    let mut lines = vec![
        format!("seed = {seed}\nduration = '4ms'\nethernet.recovery = '500us'\n{network}"),
        format!(
            "ethernet.length = '{}m'\nethernet.buffer = '{}B'",
            dice.pick(&[0, 100, 2000]),
            dice.pick(&[2000, 100_000])
        ),
        format!("node.b.send_delay = '{}us'\nnode.b.receive_delay = '{}us'", dice.pick(&[0, 10]), dice.pick(&[0, 30])),
        match shaping {
            "" => format!("ethernet.profile = '{}'", dice.pick(&["ieee", "simplified"])),
            keys => format!("port.all = {{ from = '*', {keys} }}"),
        },
        dice.pick(&[
            "",
            "",
            "switch.s.fabric = '150Mbit/s'",
            "switch.s.forwarding = 'cut-through'",
            "switch.s.multicast = 'filter'",
        ])
        .into(),
        dice.pick(&["", "", "switch.s.weights = [2, 2, 2, 1, 1, 1, 1, 1]"]).into(),
        dice.pick(&[
            "",
            "",
            &format!("fault.x = {{ link = '{link}', at = '1ms', until = '2ms' }}"),
            &format!("fault.x = {{ device = '{device}', at = '1010us', until = '1020us' }}"),
            &format!("fault.x = {{ link = '{link}', bit_error_rate = 1e-4 }}"),
            "fault.x = { babble = 'c', at = '2ms', priority = 4 }",
        ])
        .into(),
    ];
    let has_chains = dice.pick(&[true, false]);
    let mut cause: Option<(usize, &str)> = None;
    for number in 0..6 {
        let trigger = cause.take().filter(|_| has_chains && dice.pick(&[true, false]));
        let from = trigger.map_or(dice.pick(&NODES), |(_, node)| node);
        let to: Vec<&str> = NODES.into_iter().filter(|&node| node != from && dice.pick(&[true, false])).collect();
        let timing = match trigger {
            Some((flow, _)) => format!("trigger = 'f{flow}', reaction = '{}us'", dice.pick(&[0, 20])),
            None => {
                dice.pick(&["period = '250us'", "period = '50us', jitter = '70us'", "gap.exponential = '150us'"]).into()
            }
        };
        let judged = "deadline = '300us'";
        let copies = "deadline = '300us', repeats = ['20us'], heartbeat = '100us'";
        let followers = dice.pick(&[judged, judged, "burst = 3", "burst = 3, spacing = '30us'", copies, copies]);
        let (kind, size, priority) =
            (dice.pick(&["data", "sv", "goose"]), dice.pick(&[64, 105, 230, 1522]), dice.pick(&[0, 1, 4, 4, 7]));
        lines.push(format!(
            "flow.f{number} = {{ kind = '{kind}', from = '{from}', to = {to:?}, size = '{size}B', priority = {priority}, \
             vlan = {}, {timing}, {followers} }}",
            dice.pick(&[0, 0, 5]),
        ));
        cause = to.first().map(|&node| (number, node));
    }
    lines.join("\n")
}

fn json(results: &Results) -> String {
    let mut bytes = Vec::new();
    wiretime::write_json(&mut bytes, results).unwrap();
    String::from_utf8(bytes).unwrap()
}

#[track_caller]
fn assert_same(ours: &Results, theirs: &Results, text: &str) {
    json(ours).lines().zip(json(theirs).lines()).for_each(|(ours, theirs)| assert_eq!(ours, theirs, "\n{text}"));
}

fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("WIRETIME_NETWORKS").map_or(400, |count| count.parse().unwrap())
}

#[test]
fn every_frame_and_every_picosecond_is_accounted_for_at_any_time() {
    for text in seeds().map(scenario) {
        let mut simulation = Simulation::new(&plan(&text), 0).unwrap();
        for time in [1015, 2500, 4000] {
            simulation.run_until(Time::us(time)).unwrap();
            for row in simulation.results().flows {
                assert_eq!(row.sent, row.received + row.lost + row.in_flight, "{row:?}\n{text}");
                let has_outage = text.contains("until =");
                assert!(has_outage || !row.losses.contains_key("fault"), "{row:?}\n{text}");
                let stages: Time = row.worst.iter().flat_map(|worst| &worst.stages).map(|stage| stage.duration).sum();
                assert_eq!(stages, row.delays.max(), "{row:?}\n{text}");
            }
        }
    }
}

#[test]
fn logging_stepping_and_cloning_change_no_result() {
    for text in seeds().map(scenario) {
        let plan = plan(&text);
        let mut plain = Simulation::new(&plan, 0).unwrap();
        plain.run_until(plan.duration).unwrap();

        // With the full log, no start is fixed ahead and no arrival is counted early.
        let mut logged = Simulation::new(&plan, 0).unwrap();
        logged.engine_mut().world_mut().log().detail = Detail::All;
        logged.run_until(plan.duration).unwrap();
        assert_same(&logged.results(), &plain.results(), &text);

        let mut stepped = Simulation::new(&plan, 0).unwrap();
        while stepped.engine().next_event_time().is_some_and(|time| time < Time::ms(2)) {
            stepped.engine_mut().step().unwrap();
        }
        let mut copy = stepped.try_clone().unwrap();
        (2001..=4000).step_by(7).chain([4000]).for_each(|time| copy.run_until(Time::us(time)).unwrap());
        assert_same(&copy.results(), &plain.results(), &text);
    }
}

#[test]
fn running_ahead_changes_no_result() {
    for text in seeds().map(scenario) {
        let plan = plan(&text);
        let mut in_order = Simulation::new(&plan, 0).unwrap();
        let mut ahead = Simulation::from_network(Network::unlogged(plan.clone()), 0).unwrap();
        // The short stretches keep to the clock, so each way takes over from the other.
        for time in [1015, 1016, 1020, 2500, 2501, 4000].map(Time::us) {
            in_order.run_until(time).unwrap();
            ahead = ahead.try_clone().unwrap();
            ahead.run_until(time).unwrap();
            assert_same(&ahead.results(), &in_order.results(), &text);
        }
    }
}

#[test]
fn the_waits_on_record_do_not_grow_with_the_run() {
    for text in (0..25).map(scenario) {
        let text = text.replace("'4ms'", "'200ms'").replace("100000B", "2000B");
        let mut simulation = Simulation::new(&plan(&text), 0).unwrap();
        let [early, late] = [25, 200].map(|time| {
            simulation.run_until(Time::ms(time)).unwrap();
            simulation.engine().world().waits_on_record()
        });
        assert!(late <= 3 * early + 20, "{early}, then {late}\n{text}");
    }
}
