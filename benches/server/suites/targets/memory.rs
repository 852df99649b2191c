//! The targets for memory. Nothing here is timed, so these rows may run on a busy machine.

use crate::options::Options;
use crate::report::{Row, Table, Target};
use crate::servers::Testbed;
use crate::workload::Size;
use crate::workload::data::PLAIN;

const SIZES: [Size; 4] = [
    Size::boards_of(100_000, 10),
    Size::HUNDRED_THOUSAND,
    Size::one_board(3_000_000),
    Size::TEN_MILLION,
];

pub fn measure(options: &Options) -> Table<'_> {
    let mut table = Table::new(options, "Bytes per member".to_owned());
    for size in options.sizes(&SIZES) {
        let when = if size.boards == 1 { " after churn" } else { "" };
        let names = ["Used", "Resident"].map(|kind| format!("{kind} bytes{when}, {size}"));
        if options.wants_any(&names) {
            for row in bytes(options, size, [&names[0], &names[1]]) {
                table.add(row.per(size.members).target(target(size)));
            }
        }
    }
    table
}

/// The churn is as many random increments as there are members. It makes leaves grow and shrink,
/// and so leaves holes in the allocator's pages.
fn bytes(options: &Options, size: Size, names: [&str; 2]) -> [Row; 2] {
    if size.boards > 1 {
        return Testbed::loaded(options, PLAIN.sized(size)).memory(names);
    }
    let mut testbed = Testbed::loaded(options, PLAIN.with_lognormal_scores().sized(size));
    testbed.churn(size.members);
    testbed.memory(names)
}

fn target(size: Size) -> Target {
    match size.per_board() {
        10 => Target::TimesLess(1.0 / 1.35),
        100_000.. => Target::TimesLess(2.0),
        _ => Target::None,
    }
}
