//! Random settings.

use super::Generator;
use crate::model::naive::{DAY, HOUR, Kind, MINUTE};

impl Generator {
    pub(super) fn zone(&mut self) -> &'static str {
        self.pick(&[
            "UTC",
            "Etc/UTC",
            "+00:00",
            "+08:00",
            "-03:30",
            "America/New_York",
            "America/Havana",
            "America/Santiago",
            "America/St_Johns",
            "Antarctica/Troll",
            "Asia/Kathmandu",
            "Asia/Kolkata",
            "Australia/Lord_Howe",
            "Europe/Dublin",
            "Pacific/Apia",
            "Pacific/Chatham",
        ])
    }

    pub(super) fn settings(&mut self, zone: &str) -> String {
        format!("{} {}", self.settings_without_windows(zone), self.rolling(70))
    }

    /// `ROLLING` with a few windows, at this chance.
    pub(super) fn rolling(&mut self, percent: u32) -> String {
        let count = self.pick(&[1, 2, 3, 4]);
        let windows = self.repeat(count, Self::window).join(",");
        self.options(&[(percent, &format!("ROLLING {windows}"))])
    }

    pub(super) fn window(&mut self) -> String {
        let span = self.pick(&["2d", "3d", "7D", "2h", "3h", "5h", "2m", "5m", "30m"]);
        format!("{span}{}", self.pick(&["", "", ":best"]))
    }

    pub(super) fn settings_without_windows(&mut self, zone: &str) -> String {
        let order = self.pick(&[
            "desc",
            "desc",
            "asc",
            "DESC#asc",
            "asc#desc#desc",
            "asc#desc#asc#desc#asc#desc#asc#desc",
        ]);
        let day_start = self.pick(&["00:30", "01:30", "02:15", "02:30", "03:00", "05:00", "23:59"]);
        let week_start = self.pick(&["sunday", "Saturday", "friday", "thursday", "tuesday"]);
        let alterable = self.alterable(45);
        let fixed = self.options(&[
            (60, &format!("ORDER {order}")),
            (90, &format!("TZ {zone}")),
            (40, &format!("DAYSTART {day_start}")),
            (40, &format!("WEEKSTART {week_start}")),
            (if alterable.contains("LY") { 25 } else { 0 }, "NOTOTAL"),
        ]);
        format!("{fixed} {alterable}")
    }

    /// Settings that `LB.ALTER` takes, but for windows, each with about this chance.
    pub(super) fn alterable(&mut self, percent: u32) -> String {
        let mut settings = Kind::RECURRING
            .map(|kind| format!("{} {}", kind.setting(), self.pick(&[1, 2, 3, 9])))
            .to_vec();
        settings.push(format!(
            "GRACE {}",
            self.pick(&[0, 1, MINUTE, 10 * MINUTE, 3 * HOUR, 2 * DAY]) / 1000
        ));
        settings.push(format!("IDWINDOW {}", self.pick(&[5000, MINUTE, 2 * HOUR, DAY]) / 1000));
        let movement = format!("MOVEMENT {}", self.pick(&["hourly", "hourly", "daily", "Weekly"]));
        let mut options: Vec<_> =
            settings.iter().map(|setting| (percent, setting.as_str())).collect();
        options.extend([
            (percent * 3 / 2, movement.as_str()),
            (percent, "DENSE"),
            (percent / 2, "WATCHTOP 3"),
            (percent / 2, "DROPZERO"),
        ]);
        self.options(&options)
    }
}
