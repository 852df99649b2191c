//! Work in the background: a large window, and many idle boards.

use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::options::Options;
use crate::report::{Row, Table, Target};
use crate::servers::instance::{cpu, info_field};
use crate::servers::{Instance, Testbed};
use crate::workload::data::{PLAIN, SUNDAY, Shape, WEEK};
use crate::workload::work::PIPELINE;
use crate::workload::{Pick, Side, Size, Template};

const DAY_MICROS: u64 = 86_400_000_000;
const STALL: Target = Target::AtMost(2000.0);
const IDLE_SPAN: Duration = Duration::from_secs(3);

const WINDOW_PHASES: [&str; 3] = ["A window is added", "Its first rollover", "Its second rollover"];
const IDLE: &str = "Idle boards";

pub fn run(options: &Options) {
    let options = &options.rankboard_only();
    if options.wants_any(WINDOW_PHASES) {
        for size in options.one_board_sizes(&[Size::one_board(5_000_000)]) {
            large_window(options, size);
        }
    }
    if options.wants(IDLE) {
        for size in options.one_board_sizes(&[Size::MILLION]) {
            idle_boards(options, Size::boards_of(size.members, 1));
        }
    }
}

fn set_day(day: u64) -> String {
    format!("CONFIG SET rankboard.test-clock {}", SUNDAY + day * DAY_MICROS)
}

/// The second rollover also frees the day that the first took out of the window.
fn large_window(options: &Options, size: Size) {
    let mut table = Table::new(options, format!("A window of 7 days, {size}"));
    let create = "CONFIG SET rankboard.test-clock {sunday} ; LB.CREATE {key} DAILY 7 NOTOTAL";
    let mut testbed = Testbed::loaded(options, Shape { create: ["", create], ..WEEK }.sized(size));
    let write = "LB.INCRBY {key} {delta} {member}";
    let write_and_read = &*format!("{write} ; LB.AROUND {{key}} {{member}} 5 5 PERIOD last:7d");
    let phases = [
        ("LB.ALTER {key} ROLLING 7d".to_owned(), write),
        (set_day(1), write_and_read),
        (set_day(2), write_and_read),
    ];
    for (name, (opening, traffic)) in WINDOW_PHASES.into_iter().zip(phases) {
        watch(&mut testbed, name, &opening, traffic).into_iter().for_each(|row| table.add(row));
    }
}

/// At midnight, each board announces the end of its day and frees it.
fn idle_boards(options: &Options, size: Size) {
    let mut table = Table::new(options, format!("{size}, with daily periods"));
    let shape = Shape {
        create: ["", "CONFIG SET rankboard.test-clock {sunday}"],
        load: ["", "LB.CREATE {key} DAILY 1 ; LB.INCRBY {key} {delta} {member}"],
        ..PLAIN
    };
    let mut testbed = Testbed::loaded(options, shape.sized(size));
    let server = &mut testbed.instances[0].server;
    // The server spends its idle time on the growth of its table of keys, which is not the module's.
    while server.ok("DEBUG HTSTATS 0").text().contains("rehashing target") {
        sleep(Duration::from_millis(100));
    }
    let before = cpu(server);
    sleep(IDLE_SPAN);
    let percent = 100.0 * (cpu(server) - before) / IDLE_SPAN.as_micros() as f64;
    let name = format!("{IDLE}: the whole server's share of a core");
    table.add(Row::new(&name, "", [None, Some(percent)], "%").target(Target::AtMost(1.0)));
    let name = format!("{IDLE} at midnight");
    let rows = watch(&mut testbed, &name, &set_day(1), "LB.RANK {key} {member}");
    rows.into_iter().for_each(|row| table.add(row));
}

/// Runs `opening`, and then `traffic` over and over until the timer has nothing left to do.
fn watch(testbed: &mut Testbed, name: &str, opening: &str, traffic: &str) -> [Row; 2] {
    let [opening, traffic] =
        [opening, traffic].map(|text| Template::parse(text, testbed.data, Side::Rankboard));
    let instance = &mut testbed.instances[0];
    let (start, mut last, mut longest) = (Instant::now(), Reading::of(instance), 0.0_f64);
    for item in 0.. {
        let template = if item == 0 { &opening } else { &traffic };
        instance.wire.pipeline(&template.encode(Pick::AtRandom, item..item + 1), PIPELINE);
        let reading = Reading::of(instance);
        // If this client has had to wait for a core, several steps have run between two readings.
        longest = longest.max((reading.cpu - last.cpu) / (reading.steps - last.steps).max(1.0));
        last = reading;
        if last.boards_due == 0.0 && item > 0 {
            break;
        }
    }
    let row =
        |what, figure, unit| Row::new(&format!("{name}: {what}"), "", [None, Some(figure)], unit);
    [
        row("the most CPU of a step and the commands around it", longest, "µs").target(STALL),
        row("time until all is done", start.elapsed().as_secs_f64(), "s"),
    ]
}

struct Reading {
    /// Microseconds of the thread that clients wait for.
    cpu: f64,
    steps: f64,
    boards_due: f64,
}

impl Reading {
    fn of(instance: &mut Instance) -> Self {
        let info = instance.server.ok("INFO cpu rankboard").text();
        let field = |name| info_field(&info, name);
        Self {
            cpu: 1e6 * (field("used_cpu_sys_main_thread") + field("used_cpu_user_main_thread")),
            steps: field("rankboard_timer_steps"),
            boards_due: field("rankboard_boards_due"),
        }
    }
}
