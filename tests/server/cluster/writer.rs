//! A stock cluster client that keeps writing in the background.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{self, Sender, TryRecvError};
use std::thread::{self, JoinHandle};

use redis::cluster::ClusterClient;

use crate::support::{Cluster, PATIENCE, cmd, wait_until};

pub struct Writer {
    done: Arc<AtomicUsize>,
    /// The thread ends when this is dropped.
    alive: Sender<()>,
    thread: JoinHandle<()>,
}

impl Writer {
    /// Sends `write(0)`, `write(1)` and so on, none of which may fail.
    pub fn start(cluster: &Cluster, write: impl Fn(usize) -> String + Send + 'static) -> Self {
        let seed = format!("redis://127.0.0.1:{}", cluster.nodes[0].port());
        let client = ClusterClient::builder([seed]).connection_timeout(PATIENCE);
        let mut connection = client.build().unwrap().get_connection().unwrap();
        let (alive, lifeline) = mpsc::channel();
        let done = Arc::<AtomicUsize>::default();
        let steps = done.clone();
        let thread = thread::spawn(move || {
            while lifeline.try_recv() == Err(TryRecvError::Empty) {
                let words = cmd(&write(steps.load(Relaxed))).0;
                redis::Cmd::new().arg(words).exec(&mut connection).unwrap();
                steps.fetch_add(1, Relaxed);
            }
        });
        Self { done, alive, thread }
    }

    /// How many writes have been acknowledged.
    pub fn done(&self) -> usize {
        assert!(!self.thread.is_finished(), "a write failed");
        self.done.load(Relaxed)
    }

    pub fn await_more(&self, writes: usize) {
        let target = self.done() + writes;
        wait_until("the writer has gone on", || self.done() >= target);
    }

    /// Returns how many writes were acknowledged in all.
    pub fn stop(self) -> usize {
        drop(self.alive);
        self.thread.join().expect("no write fails");
        self.done.load(Relaxed)
    }
}
