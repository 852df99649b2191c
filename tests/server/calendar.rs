//! Periods, seals and retention, against expectations worked out from the zones' published rules.

use crate::support::{Server, micros, millis};

/// Holds a board with these settings, which name one kind, to consecutive periods. `bounds` alternates
/// instants and labels: `start label start label ... end`.
///
/// Each period must take its first and its last microsecond, be listed with those bounds, and answer to
/// its label and to its distance from the last one.
fn assert_periods(server: &mut Server, settings: &str, bounds: &str) {
    let words: Vec<_> = bounds.split_whitespace().collect();
    let periods: Vec<_> = words.windows(3).step_by(2).collect();
    let kind = settings.split(' ').next().unwrap();
    server.set_clock(micros(words[words.len() - 1]) - 1);
    server.session(&format!("DEL k \n LB.CREATE k {settings} NOTOTAL"));
    let mut listed = Vec::new();
    for (index, period) in periods.iter().enumerate() {
        let (start, label, end) = (micros(period[0]), period[1], micros(period[2]));
        let (first, last, end) = (millis(start), millis(end - 1), millis(end));
        let (relative, state) = match periods.len() - 1 - index {
            0 => (kind.to_owned(), "open"),
            back => (format!("{kind}-{back}"), "ended"),
        };
        server.session(&format!(
            "
            LB.INCRBY k 1 a AT {first} WITHPERIODS   -> [['{label}', 1, '1']]
            LB.INCRBY k 1 a AT {last} WITHPERIODS    -> [['{label}', 1, '2']]
            LB.TOP k 1 WITHTIME PERIOD {label}       -> [[1, 'a', '2', '{last}']]
            LB.TOP k 1 WITHTIME PERIOD {relative}    -> [[1, 'a', '2', '{last}']]
            "
        ));
        listed.push(format!("['{label}', '{first}', '{end}', 1, '{state}']"));
    }
    server.check("LB.PERIODS k", &format!("[{}]", listed.join(", ")));
}

fn assert_calendars(calendars: &[(&str, &str)]) {
    let mut server = Server::start();
    for (settings, bounds) in calendars {
        assert_periods(&mut server, settings, bounds);
    }
}

/// New York goes from -05:00 to -04:00 at 2026-03-08T07:00Z, and back at 2026-11-01T06:00Z.
#[test]
fn daylight_saving_shortens_and_lengthens_periods() {
    assert_calendars(&[
        (
            "DAILY 9 TZ America/New_York",
            "2026-03-07T05:00Z 2026-03-07 2026-03-08T05:00Z 2026-03-08 2026-03-09T04:00Z 2026-03-09
             2026-03-10T04:00Z",
        ),
        (
            "DAILY 9 TZ America/New_York",
            "2026-10-31T04:00Z 2026-10-31 2026-11-01T04:00Z 2026-11-01 2026-11-02T05:00Z 2026-11-02
             2026-11-03T05:00Z",
        ),
        (
            "WEEKLY 9 TZ America/New_York",
            "2026-03-02T05:00Z 2026-W10 2026-03-09T04:00Z 2026-W11 2026-03-16T04:00Z",
        ),
        (
            "MONTHLY 9 TZ America/New_York",
            "2026-10-01T04:00Z 2026-10 2026-11-01T04:00Z 2026-11 2026-12-01T05:00Z",
        ),
        // The hour from 01:00 comes twice, and each is a period.
        (
            "HOURLY 9 TZ America/New_York",
            "2026-11-01T05:00Z 2026-11-01T05:00Z 2026-11-01T06:00Z 2026-11-01T06:00Z
             2026-11-01T07:00Z 2026-11-01T07:00Z 2026-11-01T08:00Z",
        ),
        (
            "HOURLY 9 TZ America/New_York",
            "2026-03-08T06:00Z 2026-03-08T06:00Z 2026-03-08T07:00Z 2026-03-08T07:00Z 2026-03-08T08:00Z",
        ),
    ]);
}

#[test]
fn a_skipped_day_start_means_the_next_instant() {
    assert_calendars(&[
        // 02:30 does not exist on the 8th: the clocks jump from 02:00 to 03:00.
        (
            "DAILY 9 TZ America/New_York DAYSTART 02:30",
            "2026-03-07T07:30Z 2026-03-07 2026-03-08T07:00Z 2026-03-08 2026-03-09T06:30Z 2026-03-09
             2026-03-10T06:30Z",
        ),
        // Sao Paulo went from -03:00 to -02:00 at midnight.
        (
            "DAILY 9 TZ America/Sao_Paulo",
            "2017-10-14T03:00Z 2017-10-14 2017-10-15T03:00Z 2017-10-15 2017-10-16T02:00Z",
        ),
    ]);
}

#[test]
fn a_repeated_day_start_means_the_first() {
    let mut server = Server::start();
    // Sao Paulo went from midnight back to 23:00, so the 17th had 25 hours.
    assert_periods(
        &mut server,
        "DAILY 9 TZ America/Sao_Paulo",
        "2018-02-17T02:00Z 2018-02-17 2018-02-18T03:00Z 2018-02-18 2018-02-19T03:00Z",
    );
    assert_periods(
        &mut server,
        "DAILY 9 TZ America/New_York DAYSTART 01:30",
        "2026-10-31T05:30Z 2026-10-31 2026-11-01T05:30Z 2026-11-01 2026-11-02T06:30Z",
    );
    // The second 01:15 reads earlier than the day's start, and lies after it.
    server.session(
        "LB.INCRBY k 1 a AT @2026-11-01T01:15-05:00 WITHPERIODS -> [['2026-11-01', 1, '3']]",
    );
}

#[test]
fn a_day_that_a_zone_left_out_is_empty() {
    Server::start().session(
        "
        # Samoa went from -10:00 to +14:00 at the end of the 29th.
        CLOCK 2011-12-30T12:00Z
        LB.CREATE k DAILY 9 NOTOTAL TZ Pacific/Apia
        LB.INCRBY k 1 a AT @2011-12-30T09:59:59.999999Z WITHPERIODS   -> [['2011-12-29', 1, '1']]
        LB.INCRBY k 2 a AT @2011-12-30T10:00Z WITHPERIODS             -> [['2011-12-31', 1, '2']]
        LB.SCORE k a PERIOD daily-1   -> nil
        LB.SCORE k a PERIOD daily-2   -> '1'
        LB.PERIODS k
            -> [['2011-12-29', '@2011-12-29T10:00Z', '@2011-12-30T10:00Z', 1, 'ended'], ['2011-12-31', '@2011-12-30T10:00Z', ...]]
        ",
    );
}

#[test]
fn odd_offsets_shift_hours_and_days() {
    assert_calendars(&[
        (
            "HOURLY 9 TZ Asia/Kolkata",
            "2026-08-22T04:30Z 2026-08-22T04:30Z 2026-08-22T05:30Z 2026-08-22T05:30Z 2026-08-22T06:30Z",
        ),
        ("DAILY 9 TZ Asia/Kolkata", "2026-08-21T18:30Z 2026-08-22 2026-08-22T18:30Z"),
        (
            "HOURLY 9 TZ Asia/Kathmandu DAYSTART 04:20",
            "2026-08-21T23:15Z 2026-08-21T23:15Z 2026-08-22T00:15Z 2026-08-22T00:15Z 2026-08-22T01:15Z",
        ),
        ("YEARLY 9 TZ Asia/Kathmandu", "2025-12-31T18:15Z 2026 2026-12-31T18:15Z"),
        ("DAILY 9 TZ -03:30", "2026-08-22T03:30Z 2026-08-22 2026-08-23T03:30Z"),
        (
            "MONTHLY 9 TZ +14:00",
            "2024-01-31T10:00Z 2024-02 2024-02-29T10:00Z 2024-03 2024-03-31T10:00Z",
        ),
    ]);
}

/// Lord Howe goes from +11:00 to +10:30 at 2026-04-04T15:00Z, and back at 2026-10-03T15:30Z.
#[test]
fn half_an_hour_of_daylight_saving() {
    assert_calendars(&[
        (
            "DAILY 9 TZ Australia/Lord_Howe",
            "2026-04-03T13:00Z 2026-04-04 2026-04-04T13:00Z 2026-04-05 2026-04-05T13:30Z",
        ),
        (
            "DAILY 9 TZ Australia/Lord_Howe DAYSTART 02:15",
            "2026-10-02T15:45Z 2026-10-03 2026-10-03T15:30Z 2026-10-04 2026-10-04T15:15Z",
        ),
        // The clocks jump from 02:00 to 02:30, which leaves half of that hour.
        (
            "HOURLY 9 TZ Australia/Lord_Howe",
            "2026-10-03T14:30Z 2026-10-03T14:30Z 2026-10-03T15:30Z 2026-10-03T15:30Z
             2026-10-03T16:00Z 2026-10-03T16:00Z 2026-10-03T17:00Z",
        ),
        // They go from 02:00 back to 01:30, so the hour from 01:00 lasts 90 minutes.
        (
            "HOURLY 9 TZ Australia/Lord_Howe",
            "2026-04-04T13:00Z 2026-04-04T13:00Z 2026-04-04T14:00Z 2026-04-04T14:00Z
             2026-04-04T15:30Z 2026-04-04T15:30Z 2026-04-04T16:30Z",
        ),
    ]);
}

#[test]
fn the_day_start_shifts_weeks_months_and_years() {
    assert_calendars(&[
        ("DAILY 9 DAYSTART 23:59", "2026-08-22T23:59Z 2026-08-22 2026-08-23T23:59Z"),
        ("WEEKLY 9 DAYSTART 05:00", "2026-08-17T05:00Z 2026-W34 2026-08-24T05:00Z"),
        ("MONTHLY 9 DAYSTART 05:00 TZ +08:00", "2026-01-31T21:00Z 2026-02 2026-02-28T21:00Z"),
        (
            "YEARLY 9 DAYSTART 05:00",
            "2025-01-01T05:00Z 2025 2026-01-01T05:00Z 2026 2027-01-01T05:00Z",
        ),
    ]);
}

/// 2026 begins and ends on a Thursday, so it has 53 ISO weeks, from 2025-12-29 to 2027-01-03.
#[test]
fn a_week_is_labelled_by_its_fourth_day() {
    assert_calendars(&[
        ("WEEKLY 9", "2025-12-22T00:00Z 2025-W52 2025-12-29T00:00Z 2026-W01 2026-01-05T00:00Z"),
        ("WEEKLY 9", "2026-12-28T00:00Z 2026-W53 2027-01-04T00:00Z 2027-W01 2027-01-11T00:00Z"),
        (
            "WEEKLY 9 WEEKSTART sunday",
            "2026-12-27T00:00Z 2026-W53 2027-01-03T00:00Z 2027-W01 2027-01-10T00:00Z",
        ),
        // From a Thursday the fourth day ends an ISO week; from a Friday it starts the next.
        (
            "WEEKLY 9 WEEKSTART thursday",
            "2026-12-31T00:00Z 2026-W53 2027-01-07T00:00Z 2027-W01 2027-01-14T00:00Z",
        ),
        (
            "WEEKLY 9 WEEKSTART friday",
            "2026-12-25T00:00Z 2026-W53 2027-01-01T00:00Z 2027-W01 2027-01-08T00:00Z",
        ),
    ]);
}

#[test]
fn a_label_that_no_calendar_has_is_an_error() {
    let mut server = Server::start();
    server.set_clock(micros("2025-01-01T00:00Z"));
    server.ok("LB.CREATE k HOURLY 9 DAILY 9 WEEKLY 9 MONTHLY 9 TZ Asia/Kolkata");
    for label in ["2028-02-29", "2026-W53", "2026-12", "2026-08-22T05:30Z"] {
        server.check(format!("LB.CARD k PERIOD {label}"), "0");
    }
    let impossible = ["2026-02-29", "2025-W53", "2026-W00", "2026-13", "2026-08-22T05:00Z"];
    for label in impossible.into_iter().chain(["2026", "yearly", "season", "total-1", "all"]) {
        server.check(format!("LB.CARD k PERIOD {label}"), "ERR ...");
    }
}

#[test]
fn the_clock_and_not_the_stamp_picks_the_period() {
    Server::start().session(
        "
        CLOCK 2026-08-01T00:00Z
        LB.CREATE k DAILY 9 NOTOTAL
        CLOCK 2026-08-22T23:59:59.999999Z
        LB.MINCRBY k 1 z 1 m 1 a        -> 3
        CLOCK 2026-08-23T12:00Z
        LB.CARD k                       -> 0
        LB.INCRBY k 1 b
        CLOCK 2026-08-22T12:00Z
        LB.INCRBY k 1 b WITHPERIODS     -> [['2026-08-22', 4, '1']]
        ",
    );
}

#[test]
fn a_seal_falls_on_its_microsecond_and_is_permanent() {
    let mut server = Server::start();
    server.session(
        "
        CLOCK 2026-08-01T00:00Z
        LB.CREATE k DAILY 9 NOTOTAL GRACE 600000
        CLOCK 2026-08-23T00:09:59.999999Z
        LB.INCRBY k 1 a PERIOD 2026-08-22   -> [1, '1']
        LB.PERIODS k                        -> [['2026-08-22', ..., 'ended']]
        CLOCK 2026-08-23T00:10Z
        LB.PERIODS k                        -> [['2026-08-22', ..., 'sealed']]
        LB.INCRBY k 1 a
        CLOCK 2026-08-22T23:00Z
        ",
    );
    let still_sealed = "
        LB.INCRBY k 1 a PERIOD 2026-08-22       -> ERR ...sealed...
        LB.INCRBY k 1 a AT @2026-08-22T12:00Z   -> ERR ...
        LB.PERIODS k                            -> [['2026-08-22', ..., 1, 'sealed'], ...]
        ";
    server.session(still_sealed);
    server.restart();
    server.session(still_sealed);
    server.ok("LB.ALTER k GRACE 86400000");
    server.session(still_sealed);
}

#[test]
fn altering_the_grace_seals_and_never_unseals() {
    Server::start().session(
        "
        CLOCK 2026-08-23T12:00Z
        LB.CREATE k DAILY 9 NOTOTAL
        LB.INCRBY k 1 a PERIOD 2026-08-20   -> [1, '1']
        LB.ALTER k GRACE 86400000
        LB.INCRBY k 1 a PERIOD 2026-08-20   -> ERR ...sealed...
        LB.ALTER k GRACE 864000000
        # The 21st was sealed while empty; the 22nd was not yet, and gains the longer grace.
        CLOCK 2026-08-25T12:00Z
        LB.INCRBY k 1 a PERIOD 2026-08-21   -> ERR ...sealed...
        LB.INCRBY k 1 a PERIOD 2026-08-22   -> [1, '1']
        ",
    );
}

#[test]
fn a_kind_added_later_is_sealed_only_by_the_present_grace() {
    Server::start().session(
        "
        CLOCK 2026-09-01T12:00Z
        LB.CREATE k DAILY 9 NOTOTAL GRACE 0
        LB.ALTER k GRACE 86400000
        LB.ALTER k MONTHLY 3
        LB.INCRBY k 1 a PERIOD 2026-08-31   -> ERR ...sealed...
        LB.INCRBY k 1 a PERIOD 2026-08      -> [1, '1']
        LB.INCRBY k 1 a PERIOD 2026-07      -> ERR ...sealed...
        ",
    );
}

#[test]
fn only_removal_hiding_and_force_change_a_sealed_period() {
    Server::start().session(
        "
        CLOCK 2026-08-22T12:00Z
        LB.CREATE k DAILY 9 NOTOTAL GRACE 0
        LB.MINCRBY k 4 a 3 b 2 c 1 d
        CLOCK 2026-08-23T00:00Z
        LB.SET k 9 d PERIOD daily-1         -> ERR ...sealed...
        LB.SET k 9 d FORCE                  -> ERR ...PERIOD...
        LB.SET k 9 d FORCE PERIOD daily-1   -> [1, '9']
        LB.REM k a                          -> 1
        LB.HIDE k b                         -> 1
        LB.MOVE k other c                   -> 0
        LB.TOP k 9 PERIOD daily-1           -> [[1, 'd', '9'], [2, 'c', '2']]
        LB.PERIODS k                        -> [['2026-08-22', ..., 2, 'sealed']]
        ",
    );
}

#[test]
fn a_dropped_period_never_comes_back() {
    Server::start().session(
        "
        CLOCK 2026-08-20T12:00Z
        LB.CREATE k DAILY 3
        LB.INCRBY k 1 a
        CLOCK 2026-08-22T23:59:59.999999Z
        LB.INCRBY k 1 a
        LB.CARD k PERIOD 2026-08-20   -> 1
        CLOCK 2026-08-23T00:00Z
        LB.CARD k PERIOD 2026-08-20   -> ERR ...
        LB.CARD k PERIOD daily-3      -> ERR ...
        LB.INCRBY k 1 a AT @2026-08-20T12:00Z WITHPERIODS   -> [['total', 1, '3']]

        CLOCK 2026-08-22T12:00Z
        LB.CARD k PERIOD 2026-08-20   -> ERR ...

        # Raising the retention saves what was still kept, and nothing older.
        CLOCK 2026-08-24T12:00Z
        LB.ALTER k DAILY 30
        CLOCK 2026-09-01T12:00Z
        LB.CARD k PERIOD 2026-08-21   -> ERR ...
        LB.CARD k PERIOD 2026-08-22   -> 1
        LB.ALTER k DAILY 1 FORCE
        LB.ALTER k DAILY 30
        LB.CARD k PERIOD 2026-08-22   -> ERR ...
        LB.PERIODS k                  -> [['total', nil, nil, 1, 'open']]
        ",
    );
}

#[test]
fn the_longest_retention_is_counted_exactly() {
    Server::start().session(
        "
        # 99,999 hours are 4,166 days and 15 hours.
        CLOCK 2026-08-22T15:30Z
        LB.CREATE k HOURLY 100000 DAILY 100000 YEARLY 100000 TZ America/New_York
        LB.INCRBY k 1 a AT @2015-03-27T00:00Z WITHPERIODS      -> [..., ['2015-03-26', 1, '1'], ['2015-03-27T00:00Z', 1, '1']]
        LB.INCRBY k 1 a AT @2015-03-26T23:59:59Z WITHPERIODS   -> [..., ['2015-03-26', 1, '2']]
        LB.SCORE k a PERIOD hourly-99999    -> '1'
        LB.SCORE k a PERIOD hourly-100000   -> ERR ...
        LB.SCORE k a PERIOD daily-4167      -> '2'
        LB.SCORE k a PERIOD yearly-11       -> '2'
        LB.ALTER k DAILY 100001             -> ERR ...
        ",
    );
}

#[test]
fn a_kind_that_is_added_starts_empty() {
    Server::start().session(
        "
        CLOCK 2026-08-22T12:00Z
        LB.INCRBY k 5 a
        LB.ALTER k WEEKLY 2 HOURLY 2
        LB.STANDINGS k a   -> [['total', 1, '5'], ['2026-W34', nil, nil], ['2026-08-22T12:00Z', nil, nil]]
        LB.INCRBY k 1 a
        LB.STANDINGS k a   -> [['total', 1, '6'], ['2026-W34', 1, '1'], ['2026-08-22T12:00Z', 1, '1']]
        ",
    );
}
