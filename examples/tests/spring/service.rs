//! One running instance of the service.

use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::mariadb::MariaDb;
use crate::program::{Program, ROOT};
use crate::support::{Cluster, Port, Server};

pub struct Service {
    pub program: Program,
    pub api: Api,
    _port: Port,
    _dir: TempDir,
}

impl Service {
    pub fn on_server(db: &MariaDb, server: &Server, now: &str) -> Self {
        Self::start(db, &format!("port={}", server.port()), now)
    }

    pub fn on_cluster(db: &MariaDb, cluster: &Cluster, now: &str) -> Self {
        let nodes = cluster.nodes.iter().map(|node| format!("127.0.0.1:{}", node.port()));
        Self::start(db, &format!("cluster.nodes={}", nodes.collect::<Vec<_>>().join(",")), now)
    }

    fn start(db: &MariaDb, redis_setting: &str, now: &str) -> Self {
        let (port, dir) = (Port::reserve(), tempfile::tempdir().unwrap());
        let mut program = Program::start(
            Command::new("java")
                .args(["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData"])
                .arg(format!("-Djava.io.tmpdir={}", dir.path().display()))
                // Defaults that would spoil a careless service.
                .args(["-Duser.timezone=Pacific/Kiritimati", "-Duser.language=tr"])
                .args(["-jar", &format!("{ROOT}/examples/spring/target/leaderboard.jar")])
                .arg(format!("--server.port={}", port.number))
                .arg(format!("--spring.datasource.url={}", db.jdbc_url()))
                .arg("--spring.data.redis.host=127.0.0.1")
                .arg(format!("--spring.data.redis.{redis_setting}"))
                .arg(format!("--leaderboard.test-clock={now}")),
        );
        program.run_until("the service is ready", |log| log.contains("Started Application"));
        let api = Api { url: format!("http://127.0.0.1:{}", port.number) };
        Self { program, api, _port: port, _dir: dir }
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("---- log of the service ----\n{}", self.program.output());
        }
    }
}

#[derive(Clone)]
pub struct Api {
    pub url: String,
}

impl Api {
    pub fn get(&self, call: &str) -> Answer {
        Answer::to(minreq::get(format!("{}/api/{call}", self.url)))
    }

    pub fn post_request(&self, call: &str, key: &str, body: &str) -> minreq::Request {
        minreq::post(format!("{}/api/{call}", self.url))
            .with_header("Content-Type", "application/json")
            .with_header("Idempotency-Key", key)
            .with_body(body)
    }

    pub fn post(&self, call: &str, key: &str, body: &str) -> Answer {
        Answer::to(self.post_request(call, key, body))
    }

    pub fn set(&self, key: &str, player: &str, score: &str) -> Answer {
        self.post("set", key, &json!({"player": player, "score": score}).to_string())
    }

    pub fn add(&self, key: &str, player: &str, points: &str) -> Answer {
        self.post("add", key, &json!({"player": player, "points": points}).to_string())
    }
}

#[must_use]
pub struct Answer {
    status: u16,
    body: Value,
}

impl Answer {
    pub fn to(request: minreq::Request) -> Self {
        let reply = request.with_timeout(120).send().expect("an HTTP reply");
        let body = serde_json::from_slice(reply.as_bytes()).unwrap_or_default();
        Self { status: reply.status_code, body }
    }

    #[track_caller]
    pub fn ok(self) -> Value {
        assert!((200..300).contains(&self.status), "{}: {}", self.status, self.body);
        self.body
    }

    /// Expects rows that read as `1 ann 5.00, 2 bob 4.00`.
    #[track_caller]
    pub fn shows(self, expected: &str) -> Value {
        let page = self.ok();
        let rows = page["rows"].as_array().unwrap().iter().map(|row| {
            let [player, score] = ["player", "score"].map(|field| row[field].as_str().unwrap());
            format!("{} {player} {score}", row["rank"])
        });
        assert_eq!(rows.collect::<Vec<_>>().join(", "), expected);
        page
    }

    #[track_caller]
    pub fn fails(self, status: u16, reason: &str) {
        let detail = self.body["detail"].as_str().unwrap_or_default();
        assert!(self.status == status && detail.contains(reason), "{}: {}", self.status, self.body);
    }
}
