//! Headless Chromium, driven through ChromeDriver's WebDriver protocol.

use std::env;
use std::os::unix::fs::MetadataExt;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::service::Answer;
use crate::program::Program;
use crate::support::Port;

pub struct Browser {
    session: String,
    _driver: Program,
    _port: Port,
    _dir: TempDir,
}

fn post(url: &str, body: &Value) -> Value {
    Answer::to(minreq::post(url).with_body(body.to_string())).ok()["value"].take()
}

impl Browser {
    pub fn open(url: &str) -> Self {
        let (port, dir) = (Port::reserve(), tempfile::tempdir().unwrap());
        let mut driver = Program::start(
            Command::new("chromedriver")
                .arg(format!("--port={}", port.number))
                .envs(["HOME", "TMPDIR"].map(|name| (name, dir.path()))),
        );
        driver.run_until("ChromeDriver is ready", |log| log.contains("started successfully"));

        let path = env::var_os("PATH").unwrap();
        let binary = env::split_paths(&path)
            .flat_map(|folder| ["chromium", "chromium-browser"].map(|name| folder.join(name)))
            .find(|file| file.is_file())
            .expect("chromium is on PATH; scripts/test --examples installs it");
        let profile = format!("--user-data-dir={}/profile", dir.path().display());
        let mut args = vec![
            &profile,
            "--headless",
            "--disable-gpu",
            "--disable-dev-shm-usage",
            "--no-first-run",
            // The test needs no network beyond loopback.
            "--disable-quic",
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-sync",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
            // Chromium exits when this pipe closes, so it cannot outlive its driver.
            "--remote-debugging-pipe",
        ];
        // Chromium refuses to run as root with its sandbox.
        if dir.path().metadata().unwrap().uid() == 0 {
            args.push("--no-sandbox");
        }
        let options = json!({"goog:chromeOptions": {"binary": binary, "args": args}});
        let sessions = format!("http://127.0.0.1:{}/session", port.number);
        let created = post(&sessions, &json!({"capabilities": {"alwaysMatch": options}}));
        let session = format!("{sessions}/{}", created["sessionId"].as_str().unwrap());
        let browser = Self { session, _driver: driver, _port: port, _dir: dir };
        browser.command("url", &json!({"url": url}));
        browser
    }

    fn command(&self, name: &str, body: &Value) -> Value {
        post(&format!("{}/{name}", self.session), body)
    }

    pub fn click(&self, label: &str) {
        let button = json!({"using": "xpath", "value": format!("//button[. = '{label}']")});
        let found = self.command("element", &button);
        let id = found.as_object().unwrap().values().next().unwrap().as_str().unwrap();
        self.command(&format!("element/{id}/click"), &json!({}));
    }

    /// The visible text of each element that matches a CSS selector.
    pub fn texts(&self, selector: &str) -> Vec<String> {
        let script = "return [...document.querySelectorAll(arguments[0])].map(e => e.innerText)";
        let texts = self.command("execute/sync", &json!({"script": script, "args": [selector]}));
        serde_json::from_value(texts).unwrap()
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        _ = minreq::delete(&self.session).with_timeout(120).send();
    }
}
