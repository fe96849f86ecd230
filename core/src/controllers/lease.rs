//! When a replica may take a Lease. Only its own clock counts, so skew between replicas is harmless.

use std::time::Duration;

/// The durations of an election, each shorter than the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LeaseTimes {
    /// How soon another replica takes over from a leader that has died.
    pub lease_duration: Duration,
    /// How long a leader that cannot renew keeps acting.
    pub renew_deadline: Duration,
    /// The time between attempts.
    pub retry_period: Duration,
}

impl LeaseTimes {
    /// Those of the Lease through which runs take turns.
    pub const OF_A_TURN: Self = Self {
        lease_duration: Duration::from_secs(15),
        renew_deadline: Duration::from_secs(10),
        retry_period: Duration::from_secs(2),
    };
}

/// What an election needs to know of a Lease.
#[derive(Clone, Copy, Debug)]
pub struct LeaseRecord<'a> {
    /// Who holds it; empty if it was released.
    pub holder: &'a str,
    /// Anything that changes with each renewal, such as its `resourceVersion`.
    pub version: &'a str,
    /// How long its holder asked for.
    pub duration: Duration,
}

/// One replica's view of a Lease. Times are given as the time since any fixed moment.
#[derive(Clone, Debug)]
pub struct Election {
    identity: String,
    times: LeaseTimes,
    version: Option<String>,
    last_read: Option<Duration>,
    expiry: Duration,
}

impl Election {
    /// The view of the replica called `identity`, which has not read the Lease yet.
    pub fn new(identity: impl Into<String>, times: LeaseTimes) -> Self {
        Self {
            identity: identity.into(),
            times,
            version: None,
            last_read: None,
            expiry: Duration::ZERO,
        }
    }

    /// Takes in the Lease as it was read, or its absence, and says how long it stays somebody
    /// else's. Zero means that this replica may write itself in.
    pub fn observe(&mut self, lease: Option<LeaseRecord<'_>>, now: Duration) -> Duration {
        let since_last_read = now.saturating_sub(self.last_read.unwrap_or(now));
        self.last_read = Some(now);
        match lease {
            // Deleting a Lease does not stop its holder, so the time that it had still runs.
            None => {}
            Some(lease) if lease.holder.is_empty() || lease.holder == self.identity => {
                self.expiry = now;
            }
            Some(lease) if self.version.as_deref() == Some(lease.version) => {}
            Some(lease) => {
                // The renewal came after the last read. Counting from that read keeps a takeover
                // within the lease time; the cap keeps it well after the holder's renew deadline.
                let spare = self.times.lease_duration.saturating_sub(self.times.renew_deadline);
                let head_start = since_last_read.min(spare / 2).min(lease.duration / 6);
                self.expiry = now.saturating_add(lease.duration - head_start);
                self.version = Some(lease.version.into());
            }
        }
        self.expiry.saturating_sub(now)
    }
}
