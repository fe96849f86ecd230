//! A pseudo-terminal, for what a program does only when a person is there.

use std::{
    io::{Read, Write},
    os::fd::AsFd,
    process::Stdio,
    sync::{Arc, Mutex},
    thread::{self, JoinHandle},
};

use pty_process::{
    Size,
    blocking::{Pts, Pty},
};

/// A terminal that a test reads and types on.
pub struct Terminal {
    pty: Arc<Pty>,
    pts: Pts,
    screen: Arc<Mutex<Vec<u8>>>,
    reader: JoinHandle<()>,
}

impl Terminal {
    pub fn open() -> Self {
        let (pty, pts) = pty_process::blocking::open().unwrap();
        pty.resize(Size::new(50, 120)).unwrap();
        let pty = Arc::new(pty);
        let screen = Arc::default();
        let reader = thread::spawn({
            let pty = Arc::clone(&pty);
            let screen = Arc::clone(&screen);
            move || copy_output(&pty, &screen)
        });
        Self { pty, pts, screen, reader }
    }

    /// The terminal as one of a program's standard streams.
    pub fn stdio(&self) -> Stdio {
        self.pts.as_fd().try_clone_to_owned().unwrap().into()
    }

    pub fn type_keys(&self, keys: &str) {
        self.pty.as_ref().write_all(keys.as_bytes()).unwrap();
    }

    /// All that it has shown so far.
    pub fn screen(&self) -> String {
        text(&self.screen)
    }

    /// All that it showed. Call this once the programs on it have ended.
    pub fn close(self) -> String {
        drop(self.pts);
        self.reader.join().unwrap();
        text(&self.screen)
    }
}

/// Reading fails, or ends, once nobody holds the other side.
fn copy_output(mut pty: &Pty, screen: &Mutex<Vec<u8>>) {
    let mut buffer = [0; 4096];
    while let Ok(length @ 1..) = pty.read(&mut buffer) {
        screen.lock().unwrap().extend(&buffer[..length]);
    }
}

fn text(screen: &Mutex<Vec<u8>>) -> String {
    String::from_utf8_lossy(&screen.lock().unwrap()).replace("\r\n", "\n")
}
