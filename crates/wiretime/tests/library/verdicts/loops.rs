//! A loop's limits are met only by the whole of its experiment.

use wiretime::{RunOptions, Verdict};

use super::{parse, run};

/// An integrator with a gain of 30 settles to 2 % in about ln(50) / 30 = 130 ms, unless its input saturates.
const TANK: &str = "duration = '1s'
    plant.tank = { numerator = [1], denominator = [1, 0] }
    controller.p = { reference = 'level', kp = 30, max = 30 }
    processor.plc = {}
    task.control = { node = 'plc', period = '1ms', read = 'tank.y', control = 'p', write = 'tank.u' }
    loop.l = { output = 'tank.y', max_settling_time = '200ms' }\n";

/// Those of `run` and of `check`.
fn verdicts(keys: &str) -> (Verdict, Verdict) {
    let document = parse(&format!("{TANK}{keys}"));
    (run(&document).verdict, wiretime::check(&document, &RunOptions::default()).unwrap().verdict)
}

#[test]
fn a_step_that_the_run_cuts_short_or_never_reaches_is_open_until_a_check_runs_on() {
    for at in ["950ms", "3s"] {
        let second_step = |value| {
            verdicts(&format!("reference.level = {{ value = 1, steps = [{{ at = '{at}', value = {value} }}] }}"))
        };
        assert_eq!(second_step(2), (Verdict::Open, Verdict::Pass));
        // At 30 a second, a rise of 30 takes a second.
        assert_eq!(second_step(31), (Verdict::Open, Verdict::Fail));
    }
}

#[test]
fn a_square_wave_may_be_cut_short() {
    let wave = "reference.level.square = { high = 1, low = 0, period = '950ms' }";
    assert_eq!(verdicts(wave), (Verdict::Pass, Verdict::Pass));
}
