//! One connection to a server or to a whole cluster.
//!
//! A command is sent again after `TRYAGAIN`, a redirection or a lost link, until the time-out. So it
//! may run twice, and **every command sent through here must be safe to repeat.**

mod error;
mod options;

use std::collections::BTreeSet;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use redis::cluster::{ClusterClient, ClusterConnection, cluster_pipe};
use redis::cluster_routing::{Route, RoutingInfo, SingleNodeRoutingInfo, SlotAddr};
use redis::{
    Client, Cmd, ConnectionAddr, ConnectionInfo, ConnectionLike, FromRedisValue, RedisResult,
    TlsCertificates, Value, cmd,
};

pub use error::CallError;
pub use options::Options;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// The name of the module's type, as `TYPE` gives it.
const BOARD_TYPE: &str = "rankboard";

enum Link {
    Server(Box<redis::Connection>),
    Cluster(Box<ClusterConnection>),
}

impl Link {
    fn any(&mut self) -> &mut dyn ConnectionLike {
        match self {
            Self::Server(server) => &mut **server,
            Self::Cluster(cluster) => &mut **cluster,
        }
    }
}

/// A node's host and port.
type Address = (String, u16);

pub struct Connection {
    server: ConnectionInfo,
    certificates: Option<TlsCertificates>,
    timeout: Duration,
    /// The nodes of a cluster, of which any can lead to the others after a failover.
    nodes: BTreeSet<Address>,
    /// `None` after a failure, until the next command connects again.
    link: Option<Link>,
}

impl Connection {
    pub fn open(options: &Options) -> Result<Self> {
        let mut connection = Self {
            server: options.server()?,
            certificates: options.certificates()?,
            timeout: options.timeout(),
            nodes: BTreeSet::new(),
            link: None,
        };
        let link = connection.discover().map_err(CallError);
        let address = connection.server.addr();
        connection.link = Some(link.with_context(|| format!("cannot connect to {address}"))?);
        Ok(connection)
    }

    /// Sends a command to the master of its key.
    pub fn call<T: FromRedisValue>(&mut self, command: &Cmd) -> Result<T> {
        self.retry(|link| command.query(link.any()))
    }

    /// Sends a command that names no key, such as `INFO` or `WAIT`, to the master of `key`.
    pub fn call_at<T: FromRedisValue>(&mut self, key: &[u8], command: &Cmd) -> Result<T> {
        let route = Route::with_key(key, SlotAddr::Master);
        self.call_node(&SingleNodeRoutingInfo::SpecificNode(route), command)
    }

    /// Sends commands in a pipeline, and fails if one does. Their keys may be on any nodes.
    pub fn call_all<T: FromRedisValue>(&mut self, commands: &[Cmd]) -> Result<Vec<T>> {
        // One by one, each command is retried as its own error demands.
        let replies = self.try_pipeline(commands);
        replies.map_or_else(|| commands.iter().map(|command| self.call(command)).collect(), Ok)
    }

    /// As [`Self::call_all`], but the server's refusal of one command does not stop the others.
    pub fn call_each<T: FromRedisValue>(&mut self, commands: &[Cmd]) -> Result<Vec<Result<T>>> {
        if let Some(replies) = self.try_pipeline(commands) {
            return Ok(replies.into_iter().map(Ok).collect());
        }
        let call = |command| match self.call(command) {
            Err(error) if CallError::code_of(&error).is_none() => Err(error),
            reply => Ok(reply),
        };
        commands.iter().map(call).collect()
    }

    fn try_pipeline<T: FromRedisValue>(&mut self, commands: &[Cmd]) -> Option<Vec<T>> {
        let replies = match self.link.as_mut()? {
            Link::Server(server) => pipeline(commands).query(&mut **server),
            Link::Cluster(cluster) => {
                let mut pipeline = cluster_pipe();
                commands.iter().for_each(|command| _ = pipeline.add_command(command.clone()));
                pipeline.query(cluster)
            }
        };
        if replies.as_ref().is_err_and(redis::RedisError::is_io_error) {
            self.link = None;
        }
        replies.ok()
    }

    /// Runs commands whose keys share a slot between `MULTI` and `EXEC`.
    pub fn transaction<T: FromRedisValue>(&mut self, commands: &[Cmd]) -> Result<T> {
        // The cluster client refuses a `Pipeline`, but routes a packed transaction by its first key.
        let packed = pipeline(commands).atomic().get_packed_pipeline();
        let first_cause = |error: redis::RedisError| {
            let causes = error.clone().into_server_errors();
            causes.and_then(|causes| Some(causes.first()?.1.clone().into())).unwrap_or(error)
        };
        self.retry(|link| {
            let replies = link.any().req_packed_commands(&packed, commands.len() + 1, 1);
            let reply = replies.map_err(first_cause)?.pop().unwrap_or(Value::Nil);
            Ok(T::from_redis_value(reply.extract_error()?)?)
        })
    }

    /// The keys of all boards that match a glob pattern, on every master.
    pub fn scan_boards(&mut self, pattern: &[u8]) -> Result<BTreeSet<Vec<u8>>> {
        let mut keys = BTreeSet::new();
        for master in self.masters()? {
            let mut cursor = 0;
            loop {
                let mut scan = cmd("SCAN");
                scan.arg(cursor).arg("MATCH").arg(pattern).arg("COUNT").arg(1000);
                let (next, found): (u64, Vec<Vec<u8>>) =
                    self.call_node(&master, scan.arg("TYPE").arg(BOARD_TYPE))?;
                keys.extend(found);
                cursor = next;
                if cursor == 0 {
                    break;
                }
            }
        }
        Ok(keys)
    }

    pub fn is_cluster(&self) -> bool {
        !self.nodes.is_empty()
    }

    /// The clock of the master of `key`, in Unix microseconds.
    pub fn now(&mut self, key: &[u8]) -> Result<i64> {
        let (seconds, micros): (i64, i64) = self.call_at(key, &cmd("TIME"))?;
        Ok(seconds * 1_000_000 + micros)
    }

    fn masters(&mut self) -> Result<Vec<SingleNodeRoutingInfo>> {
        if !self.is_cluster() {
            return Ok(vec![SingleNodeRoutingInfo::Random]);
        }
        let host = host_of(self.server.addr()).to_owned();
        let shards = self.retry(|link| shards(link.any(), &host))?;
        let masters: BTreeSet<_> = shards.iter().filter_map(|nodes| nodes.first()).collect();
        let route = |(host, port)| SingleNodeRoutingInfo::ByAddress { host, port };
        Ok(masters.into_iter().cloned().map(route).collect())
    }

    fn call_node<T: FromRedisValue>(
        &mut self,
        node: &SingleNodeRoutingInfo,
        command: &Cmd,
    ) -> Result<T> {
        self.retry(|link| match link {
            Link::Server(server) => command.query(&mut **server),
            Link::Cluster(cluster) => {
                let reply =
                    cluster.route_command(command, RoutingInfo::SingleNode(node.clone()))?;
                Ok(T::from_redis_value(reply.extract_error()?)?)
            }
        })
    }

    fn retry<T>(&mut self, mut attempt: impl FnMut(&mut Link) -> RedisResult<T>) -> Result<T> {
        let (start, mut pause) = (Instant::now(), Duration::from_millis(5));
        loop {
            let link = self.link.take().map_or_else(|| self.connect(), Ok);
            let error = match link.and_then(|link| attempt(self.link.insert(link))) {
                Ok(reply) => return Ok(reply),
                Err(error) => CallError(error),
            };
            // The cluster client learns of a new master reliably only when it starts afresh.
            if error.is_lost_link() || error.0.code() == Some("CLUSTERDOWN") {
                self.link = None;
            }
            if !error.is_temporary() || start.elapsed() > self.timeout {
                return Err(error.into());
            }
            thread::sleep(pause);
            pause = Duration::from_millis(250).min(pause * 2);
        }
    }

    fn discover(&mut self) -> RedisResult<Link> {
        let mut link = self.connect()?;
        cmd("PING").exec(link.any())?;
        match shards(link.any(), host_of(self.server.addr())) {
            Ok(shards) => self.nodes = shards.into_iter().flatten().collect(),
            // A server that is no cluster refuses the question, as it does to a user without the right.
            Err(error) if error.code().is_some() => {}
            Err(error) => return Err(error),
        }
        if self.is_cluster() { self.connect() } else { Ok(link) }
    }

    fn connect(&self) -> RedisResult<Link> {
        if self.is_cluster() {
            return self.connect_to_cluster().map(|cluster| Link::Cluster(cluster.into()));
        }
        let client = match self.certificates.clone() {
            Some(certificates) => Client::build_with_tls(self.server.clone(), certificates)?,
            None => Client::open(self.server.clone())?,
        };
        let server = client.get_connection_with_timeout(CONNECT_TIMEOUT)?;
        server.set_read_timeout(Some(self.timeout))?;
        server.set_write_timeout(Some(self.timeout))?;
        Ok(Link::Server(server.into()))
    }

    fn connect_to_cluster(&self) -> RedisResult<ClusterConnection> {
        let node = |(host, port): Address| {
            self.server.clone().set_addr(match self.server.addr().clone() {
                ConnectionAddr::TcpTls { insecure, tls_params, .. } => {
                    ConnectionAddr::TcpTls { host, port, insecure, tls_params }
                }
                _ => ConnectionAddr::Tcp(host, port),
            })
        };
        // Two retries follow a MOVED and then an ASK. All waiting is left to `retry`.
        let mut client = ClusterClient::builder(self.nodes.iter().cloned().map(node))
            .retries(2)
            .min_retry_wait(1)
            .max_retry_wait(5)
            .connection_timeout(CONNECT_TIMEOUT)
            .response_timeout(self.timeout);
        if let Some(certificates) = self.certificates.clone() {
            client = client.certs(certificates);
        }
        client.build()?.get_connection()
    }
}

fn pipeline(commands: &[Cmd]) -> redis::Pipeline {
    let mut pipeline = redis::pipe();
    commands.iter().for_each(|command| _ = pipeline.add_command(command.clone()));
    pipeline
}

fn host_of(address: &ConnectionAddr) -> &str {
    match address {
        ConnectionAddr::Tcp(host, _) | ConnectionAddr::TcpTls { host, .. } => host,
        _ => "127.0.0.1",
    }
}

/// The nodes of each range of slots, the master first. A node that does not know its own address
/// gives none, and is at `host`.
fn shards(link: &mut dyn ConnectionLike, host: &str) -> RedisResult<Vec<Vec<Address>>> {
    let address = |node: Value| {
        let node = Vec::<Value>::from_redis_value(node)?;
        let (own_host, port): (Option<String>, u16) =
            redis::from_redis_value(Value::Array(node.into_iter().take(2).collect()))?;
        Ok((own_host.filter(|own| !own.is_empty()).unwrap_or_else(|| host.into()), port))
    };
    let ranges: Vec<Vec<Value>> = cmd("CLUSTER").arg("SLOTS").query(link)?;
    ranges.into_iter().map(|range| range.into_iter().skip(2).map(address).collect()).collect()
}
