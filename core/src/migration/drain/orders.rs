//! What to send next, and what to make of the reply.

use std::time::Duration;

use super::{
    Attempt, Drain, Eviction, Order, Reply, obstacles::Gate, replicas::Count, surging::Stage,
};
use crate::snapshot::Pod;

/// A refusal that looks final is still tried again: a webhook's may be a hiccup.
const TRIES_WHEN_REFUSED: u32 = 3;
const PAUSE_WHEN_REFUSED: Duration = Duration::from_millis(500);

impl Drain {
    /// Up to `room` requests that may be sent now, `now` being the time since the drain began.
    pub fn orders(&mut self, now: Duration, room: usize) -> Vec<Order> {
        if self.hosts.values().any(|host| !host.was_cordoned) {
            // No eviction until then, or its replacement could land on the newcomer.
            let due = self.hosts.values_mut().filter(|host| !host.was_cordoned && !host.is_asked);
            let ask = |host: &mut super::Host| {
                host.is_asked = true;
                Order::Cordon(Box::new(host.node.clone()))
            };
            return due.take(room).map(ask).collect();
        }
        let mut orders = Vec::new();
        for key in self.touched.clone() {
            if orders.len() >= room {
                break;
            }
            let replicas = self.workloads.entry(key.clone()).or_default();
            let is_here = |pod: &&Pod| self.hosts.contains_key(&pod.node_name);
            let uids: Vec<_> =
                replicas.pods.values().filter(is_here).map(|p| p.metadata.uid.clone()).collect();
            if let Some(surge) = self.surges.get_mut(&key) {
                let old: Vec<_> = replicas.live().filter(is_here).collect();
                orders.extend(surge.next(&key, replicas, &old, now));
            } else if !uids.is_empty() && replicas.refresh(now) {
                orders.extend(key.counted_kind().map(|kind| Order::Recount(key.clone(), kind)));
            }
            for uid in uids {
                let Some(replicas) = self.workloads.get(&key).filter(|_| orders.len() < room)
                else {
                    break;
                };
                let Some(pod) = replicas.pods.get(&uid) else { continue };
                let Gate::Open(budget) = self.gate(&key, replicas, pod, now) else { continue };
                let (namespace, name) =
                    (pod.metadata.namespace().into(), pod.metadata.name().into());
                let tries = self.attempts.get(&uid).map_or(0, |(_, tries)| *tries) + 1;
                let eviction = Eviction { namespace, name, uid: uid.clone(), tries, budget };
                self.attempts.insert(uid.clone(), (Attempt::Sent, tries));
                if let Some(allowance) = self.allowance_of(&eviction) {
                    allowance.spent += 1;
                    allowance.in_flight += 1;
                }
                self.workloads.entry(key.clone()).or_default().note_eviction(&uid, now);
                orders.push(Order::Evict(eviction));
            }
        }
        orders
    }

    /// Takes in how an order went. Gives the pod that has moved through it, if one has.
    pub fn hear(&mut self, order: &Order, reply: Reply, now: Duration) -> Option<&str> {
        let moved = match order {
            Order::Cordon(node) => {
                self.hosts.get_mut(node.name())?.is_asked = reply == Reply::Done;
                None
            }
            Order::Evict(eviction) => self.hear_eviction(eviction, reply, now),
            Order::Recount(key, _) => {
                let replicas = self.workloads.get_mut(key)?;
                match reply {
                    Reply::Replicas(count) => {
                        replicas.wanted = count;
                        self.surges.get_mut(key)?.see_count(count);
                    }
                    Reply::Later(..) => {}
                    Reply::Refused(_) => replicas.count = Count::Unstated,
                    Reply::Moot | Reply::Done => replicas.count = Count::Unpromised,
                }
                None
            }
            Order::Raise(_) | Order::Mark(..) | Order::Lower(..) => {
                self.hear_surge(order, reply, now)
            }
        };
        self.evicted.push(moved?);
        self.evicted.last().map(String::as_str)
    }

    fn hear_eviction(
        &mut self,
        eviction: &Eviction,
        reply: Reply,
        now: Duration,
    ) -> Option<String> {
        let is_moved = reply == Reply::Done;
        if let Some(allowance) = self.allowance_of(eviction) {
            allowance.in_flight = (allowance.in_flight - 1).max(0);
            allowance.spent = (allowance.spent - i32::from(!is_moved)).max(0);
        }
        let attempt = match reply {
            Reply::Later(reason, pause) => Attempt::Deferred { until: now + pause, reason },
            Reply::Refused(reason) if eviction.tries < TRIES_WHEN_REFUSED => {
                Attempt::Deferred { until: now + PAUSE_WHEN_REFUSED, reason }
            }
            Reply::Refused(reason) => Attempt::Refused(reason),
            _ => Attempt::Accepted,
        };
        self.attempts.insert(eviction.uid.clone(), (attempt, eviction.tries));
        is_moved.then(|| format!("{}/{}", eviction.namespace, eviction.name))
    }

    fn hear_surge(&mut self, order: &Order, reply: Reply, now: Duration) -> Option<String> {
        let (Order::Raise(key) | Order::Mark(key, _) | Order::Lower(key, _)) = order else {
            return None;
        };
        let surge = self.surges.get_mut(key)?;
        surge.is_busy = false;
        match (order, reply) {
            (_, Reply::Later(_, pause)) => surge.not_before = now + pause,
            (_, Reply::Refused(reason)) => surge.refusal = Some(reason),
            // Until the watch shows the mark.
            (Order::Mark(..), _) => surge.not_before = now + Duration::from_millis(50),
            (Order::Raise(_), Reply::Done) => {
                (surge.stage, surge.rounds) = (Stage::Raised, surge.rounds + 1)
            }
            (Order::Lower(..), Reply::Done) => {
                (surge.stage, surge.is_recorded) = (Stage::Lowered, false);
                let replicas = self.workloads.get_mut(key)?;
                replicas.wanted = 1;
                let old =
                    replicas.pods.values().find(|pod| self.hosts.contains_key(&pod.node_name))?;
                return Some(old.metadata.full_name()).filter(|name| !self.evicted.contains(name));
            }
            // A record of an earlier round may be left.
            (Order::Raise(_), _) => surge.stage = Stage::Rescaled,
            // It has been scaled or deleted meanwhile, so its pods go as any others do.
            _ => drop(self.surges.remove(key)),
        }
        None
    }

    fn allowance_of(&mut self, eviction: &Eviction) -> Option<&mut super::Allowance> {
        self.budgets.get_mut(eviction.namespace.as_str())?.get_mut(eviction.budget.as_ref()?)
    }
}
