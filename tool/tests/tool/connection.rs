//! Finding the server, and logging in to it.

use std::process::Command;

use crate::deployment::{Deployment, Run, tool};
use crate::support::{Cluster, Port, Server};

#[test]
fn logs_in_and_never_shows_a_password() {
    for mut deployment in Deployment::both() {
        deployment.ok("LB.SET game 1 ann");
        for node in &mut deployment.0.nodes {
            node.ok("ACL SETUSER ops on >s3cret/ops ~* +@all");
            node.ok("CONFIG SET requirepass s3cret");
        }
        let address = format!("127.0.0.1:{}", deployment.0.nodes[0].port());
        let url = |login: &str| format!("redis://{login}@{address}");
        for login in [":s3cret", "ops:s3cret%2Fops"] {
            assert!(Run::of(&mut tool(&url(login), "show game")).ok().contains("ann"));
        }
        assert!(
            Run::of(deployment.tool("ls").env("REDISCLI_AUTH", "s3cret")).ok().contains("game")
        );
        deployment.run("ls").fails("needs a password");

        let right = url(":s3cret");
        let mistakes = [
            (url(":s3cret2"), "ls".into(), "refused the user name or password"),
            (url("ops:s3cret/ops"), "ls".into(), "URL is not valid"),
            (right.replace("redis:", "http:"), "ls".into(), "URL is not valid"),
            (right.clone(), format!("{right} ls"), "unrecognized subcommand"),
            (right.clone(), format!("show {right}"), "there is no board"),
        ];
        for (url, arguments, message) in mistakes {
            let run = Run::of(&mut tool(&url, &arguments));
            assert!(!run.stderr.contains("s3cret"), "{run:?}");
            run.fails(message);
        }
        assert!(!Run::of(&mut tool(&right, "--help")).ok().contains("s3cret"));
    }
}

#[test]
fn says_what_is_missing() {
    let mut server = Server::without_module(&[]);
    let url = format!("redis://127.0.0.1:{}", server.port());
    for arguments in ["ls", "erase ann", "demo"] {
        Run::of(&mut tool(&url, arguments)).fails("rankboard module");
    }
    server.kill();
    Run::of(&mut tool(&url, "ls")).fails("cannot connect to 127.0.0.1:...refused");
}

#[test]
fn uses_the_database_that_the_url_names() {
    let mut server = Server::start();
    server.all_ok(["LB.SET zero 1 ann", "SELECT 3", "LB.SET three 1 ann"]);
    let listing = Run::of(&mut tool(&format!("redis://127.0.0.1:{}/3", server.port()), "ls")).ok();
    assert!(listing.contains("three") && !listing.contains("zero"), "{listing}");
}

#[test]
fn speaks_tls_with_a_certificate_on_each_side() {
    let folder = tempfile::tempdir().unwrap();
    let [cert, key] =
        ["cert.pem", "key.pem"].map(|name| folder.path().join(name).display().to_string());
    let request = "req -x509 -subj /CN=test -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes \
                   -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
    let mut openssl = Command::new("openssl");
    Run::of(openssl.args(request.split_whitespace()).args(["-out", &cert, "-keyout", &key])).ok();

    for nodes in [1, 3] {
        let ports = Vec::from_iter((0..nodes).map(|_| Port::reserve()));
        let start = |port: &Port| {
            let files =
                format!("tls-cert-file {cert}\ntls-key-file {key}\ntls-ca-cert-file {cert}");
            let cluster: &[&str] =
                if nodes > 1 { &[Cluster::NODE, "tls-cluster yes"] } else { &[] };
            Server::with(&[&[&*format!("tls-port {}", port.number), &files], cluster].concat())
        };
        let servers = Vec::from_iter(ports.iter().map(start));
        let _running =
            if nodes > 1 { Cluster::of(servers, nodes) } else { Cluster { nodes: servers } };
        let url = format!("rediss://127.0.0.1:{}", ports[0].number);
        let run = |arguments: &str| {
            Run::of(&mut tool(
                &url,
                &format!("{arguments} --cacert {cert} --cert {cert} --key {key}"),
            ))
        };
        for board in ["a", "b", "c"] {
            run(&format!("demo {board} --members 3")).ok();
        }
        assert_eq!(run("ls").ok().lines().count(), 4);
        Run::of(&mut tool(&url, &format!("ls --cert {cert} --key {key}"))).fails("cannot connect");
        Run::of(&mut tool(&url, &format!("ls --cacert {cert}"))).fails("cannot connect");
    }
}
