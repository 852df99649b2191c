//! The page, in a real browser.

use serde_json::Value;

use super::SUNDAY;
use super::browser::Browser;
use super::model::rankings;
use super::service::Service;
use crate::mariadb::MariaDb;
use crate::support::{Server, micros, wait_until};

const MARKUP: &str = "<img src=x onerror=alert(1)>&amp;";

fn table_row(row: &Value, has_arrows: bool) -> String {
    let rank = row["rank"].as_u64().unwrap();
    let arrow = match row["was"].as_u64().filter(|_| has_arrows) {
        Some(was) if was > rank => format!("▲{}", was - rank),
        Some(was) if was < rank => format!("▼{}", rank - was),
        _ => String::new(),
    };
    let [player, score] = ["player", "score"].map(|field| row[field].as_str().unwrap());
    format!("{rank}\t{arrow}\t{player}\t{score}")
}

/// Clicks, and waits for the page to show these rows. On a slow machine Redis can miss its
/// time-out, and then the rows come without arrows.
#[track_caller]
fn click_for(browser: &Browser, button: &str, rows: &[Value]) {
    browser.click(button);
    let [with, without] = [true, false]
        .map(|has_arrows| rows.iter().map(|row| table_row(row, has_arrows)).collect::<Vec<_>>());
    wait_until(&format!("{button} shows {with:?}"), || {
        [&with, &without].contains(&&browser.texts("tbody tr"))
    });
}

#[test]
fn the_page_shows_tabs_arrows_and_names_as_text() {
    let (mut server, db) = (Server::start(), MariaDb::start());
    server.set_clock(micros(SUNDAY));
    let service = Service::on_server(&db, &server, SUNDAY);
    let api = &service.api;
    api.post("demo", "demo", "").ok();
    api.post("demo", "demo", "").ok();
    assert_eq!(db.query("SELECT COUNT(*) FROM changes"), "240");
    api.set("1", "<script>", "9999999999999999.99").ok();
    api.set("2", MARKUP, "9000").ok();
    api.set("3", "Bold Lynx", "8000").ok();
    let [total, weekly, daily] = rankings(&db, SUNDAY).map(|ranking| {
        ranking.walk(api, "redis");
        ranking.rows
    });

    let browser = Browser::open(&api.url);
    wait_until("the page shows rows", || !browser.texts("tbody tr").is_empty());
    assert_eq!(browser.texts("td:nth-child(3)")[..2], ["<script>", MARKUP]);
    assert_eq!(browser.texts("td:nth-child(4)")[0], "9999999999999999.99");
    assert_eq!(browser.texts("td *"), [""; 0]);
    assert_eq!(browser.texts(":disabled"), ["Previous"]);

    for (tab, rows) in [("This week", &weekly), ("Today", &daily), ("All time", &total)] {
        click_for(&browser, tab, &rows[..10]);
        assert_eq!(browser.texts("[aria-pressed=true]"), [tab]);
    }
    let players = total.len();
    click_for(&browser, "Next", &total[10..20]);
    click_for(&browser, "Bottom", &total[players - 10..]);
    assert_eq!(browser.texts(":disabled"), ["Next"]);
    click_for(&browser, "Previous", &total[players - 20..players - 10]);

    let top: Vec<_> = total[..10].iter().map(|row| table_row(row, true)).collect();
    assert!(top.concat().contains('▲') && top.concat().contains('▼'), "{top:?}");
    wait_until("the page shows the arrows", || {
        click_for(&browser, "Top", &total[..10]);
        browser.texts("tbody tr") == top
    });

    server.kill();
    click_for(&browser, "Next", &total[10..20]);
    let status = format!("{players} players · from MariaDB, without arrows");
    assert_eq!(browser.texts("#status"), [status]);
    drop(service);
    browser.click("Next");
    wait_until("the page says that it failed", || {
        browser.texts("#status")[0].contains("Could not")
    });
}
