//! How long a program takes, and the most memory that it holds.

use std::{
    fmt,
    thread::sleep,
    time::{Duration, Instant},
};

use poolwright_harness::{Program, Recording, Running, wait_until};

#[derive(Clone, Copy)]
pub struct Usage {
    pub seconds: f64,
    pub mib: f64,
}

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.2} s, {:.0} MiB", self.seconds, self.mib)
    }
}

/// The kernel's high-water mark of a running program's resident memory.
pub fn peak_mib(running: &Running) -> Option<f64> {
    let status = std::fs::read_to_string(format!("/proc/{}/status", running.id())).ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(line.trim().trim_end_matches(" kB").parse::<f64>().ok()? / 1024.0)
}

/// Runs a program to its end, which may be a plan that is blocked.
pub fn measure(program: Program) -> Usage {
    let (start, mut running, mut mib) = (Instant::now(), program.start(), 0.0);
    while running.is_running() {
        mib = peak_mib(&running).unwrap_or(mib);
        sleep(Duration::from_millis(4));
    }
    let seconds = start.elapsed().as_secs_f64();
    let finished = running.wait();
    assert!(matches!(finished.status, Some(0 | 3)), "{}", finished.stderr);
    Usage { seconds, mib }
}

/// The seconds of processor time that a program uses, in user space and in the kernel.
pub fn cpu_seconds(program: Program) -> f64 {
    const TICKS_PER_SECOND: f64 = 100.0;
    // The fields `cutime` and `cstime` grow by a child's times as it is waited for.
    let of_ended_children = || {
        let stat = std::fs::read_to_string("/proc/self/stat").unwrap();
        let fields = stat.rsplit_once(')').unwrap().1.split_whitespace();
        fields.skip(13).take(2).map(|ticks| ticks.parse::<f64>().unwrap()).sum::<f64>()
    };
    let before = of_ended_children();
    measure(program);
    (of_ended_children() - before) / TICKS_PER_SECOND
}

pub fn timed(work: impl FnOnce()) -> Usage {
    let start = Instant::now();
    work();
    Usage { seconds: start.elapsed().as_secs_f64(), mib: 0.0 }
}

/// Times `work` until it has ended and so many pods are Ready on the pool `new`.
pub fn timed_until_ready(pods: &Recording, count: usize, work: impl FnOnce()) -> Usage {
    let start = Instant::now();
    work();
    let ended = Instant::now();
    let all_ready = || pods.time_of_ready_on("new", count);
    wait_until("every replacement is Ready", || all_ready().is_some());
    let end = ended.max(all_ready().unwrap());
    Usage { seconds: (end - start).as_secs_f64(), mib: 0.0 }
}

/// The run with the median time, out of three.
pub fn median(mut run: impl FnMut() -> Usage) -> Usage {
    let mut runs = [run(), run(), run()];
    runs.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
    runs[1]
}
