//! Checks a trail as it streams by: events in the order of their ids, and each seal after the last that it reaches.

use std::collections::BTreeMap;

use chrono::{DateTime, NaiveDateTime, TimeDelta, Utc};
use serde::Deserialize;

use super::{CUT, Checkpoint, Digest, Header, PublicKey, Seal, Statement, digest};

const MOST_FAULTS: usize = 100;
const LATE: TimeDelta = TimeDelta::minutes(1);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    Altered {
        event: i64,
    },
    Removed {
        event: i64,
    },
    Inserted {
        event: i64,
    },
    /// It is missing or altered, so nothing from this event on is proved.
    Seal {
        number: i64,
        from_event: i64,
    },
    /// A checkpoint names a seal that the trail does not have.
    CutOff {
        number: i64,
        last_event: i64,
    },
    /// A node has noticed that, and written this event.
    OnceCut {
        event: i64,
    },
    /// The trail, or a checkpoint, is not signed with the trusted key.
    OtherKey,
    UnreadableLine {
        line: u64,
    },
    /// The data-flow log names another destination, approver, recipient or country than the trail does.
    LogDiffers {
        event: Option<i64>,
    },
}

#[derive(Default)]
pub struct Finding {
    /// In the trail's order.
    pub faults: Vec<Fault>,
    pub events: u64,
    pub seals: u64,
    pub unsealed: u64,
    /// Events that were sealed over a minute after their time, and the first of them.
    pub late: u64,
    pub first_late: Option<i64>,
    pub sealed_until: Option<DateTime<Utc>>,
    /// Those that lie within the trail.
    pub checkpoints: usize,
}

#[derive(Deserialize)]
struct Line<'a> {
    id: i64,
    #[serde(borrow)]
    kind: Option<std::borrow::Cow<'a, str>>,
    at_utc: Option<&'a str>,
}

struct Pending {
    digest: Digest,
    at: Option<NaiveDateTime>,
    is_cut: bool,
}

pub struct Verifier {
    keys: Vec<PublicKey>,
    trusted: usize,
    purged_through: i64,
    /// Those that have not come up yet.
    checkpoints: Vec<(Statement, [u8; 32])>,
    last: Option<(Statement, [u8; 32])>,
    pending: BTreeMap<i64, Pending>,
    lines: u64,
    /// Once the chain is broken, nothing after it can be judged.
    is_broken: bool,
    finding: Finding,
}

impl Verifier {
    pub fn new(header: &Header, trusted: PublicKey, checkpoints: &[Checkpoint]) -> Self {
        let (keys, trusted) = header.keys.vouched_for_by(trusted).unwrap_or_default();
        let marks: Option<Vec<_>> = checkpoints
            .iter()
            .map(|mark| Some((mark.verified(&keys)?, mark.hash())))
            .collect();
        let is_broken = keys.is_empty() || marks.is_none();
        let mut checkpoints = marks.unwrap_or_default();
        checkpoints.retain(|(mark, _)| mark.number >= header.purged_through);
        Self {
            finding: Finding {
                faults: Vec::from_iter(is_broken.then_some(Fault::OtherKey)),
                checkpoints: checkpoints.len(),
                ..Finding::default()
            },
            purged_through: header.purged_through,
            last: None,
            pending: BTreeMap::new(),
            lines: 1,
            keys,
            trusted,
            checkpoints,
            is_broken,
        }
    }

    /// A bundle's line after its first.
    pub fn line(&mut self, line: &str) {
        match line
            .starts_with(r#"{"statement""#)
            .then(|| serde_json::from_str(line))
        {
            Some(Ok(seal)) => self.seal(&seal),
            Some(Err(_)) | None => self.event(line),
        }
    }

    pub fn event(&mut self, line: &str) {
        self.lines += 1;
        match serde_json::from_str::<Line<'_>>(line) {
            _ if self.is_broken => {}
            Err(_) => self.report(Fault::UnreadableLine { line: self.lines }),
            Ok(Line { id, kind, at_utc }) => {
                let pending = Pending {
                    digest: digest(line),
                    at: at_utc.and_then(|at| at.parse().ok()),
                    is_cut: kind.as_deref() == Some(CUT),
                };
                if self.pending.insert(id, pending).is_some() {
                    self.report(Fault::Inserted { event: id });
                }
            }
        }
    }

    pub fn seal(&mut self, seal: &Seal) {
        self.lines += 1;
        let follows = |next: &Statement| match &self.last {
            Some((last, hash)) => {
                next.previous == *hash && next.number == last.number + 1 && next.key >= last.key
            }
            None => next.number == self.purged_through.max(1),
        };
        let statement = seal
            .head
            .verified(&self.keys)
            .filter(|next| follows(next) && blake3::hash(&seal.entries) == next.entries);
        let Some(statement) = statement.filter(|_| !self.is_broken) else {
            return self.break_off();
        };
        let mut faults = BTreeMap::new();
        for (event, digest) in seal
            .listed()
            .filter(|_| statement.number > self.purged_through)
        {
            self.finding.events += 1;
            let fault = match self.pending.remove(&event) {
                None => Some(Fault::Removed { event }),
                Some(found) if found.digest != digest => Some(Fault::Altered { event }),
                Some(found) => {
                    if found
                        .at
                        .is_none_or(|at| statement.at.naive_utc() - at > LATE)
                    {
                        self.finding.late += 1;
                        self.finding.first_late.get_or_insert(event);
                    }
                    found.is_cut.then_some(Fault::OnceCut { event })
                }
            };
            faults.extend(fault.map(|fault| (event, fault)));
        }

        let strangers = self
            .pending
            .extract_if(..=statement.last_event, |id, _| statement.has_passed(*id));
        faults.extend(strangers.map(|(event, _)| (event, Fault::Inserted { event })));
        faults.into_values().for_each(|fault| self.report(fault));

        let hash = seal.head.hash();
        self.checkpoints.retain(|(_, mark)| *mark != hash);
        (self.finding.seals, self.finding.sealed_until) =
            (self.finding.seals + 1, Some(statement.at));
        self.last = Some((statement, hash));
    }

    /// An export holds nothing that is not sealed.
    pub fn finish_bundle(mut self) -> Finding {
        if self.last.is_none() {
            self.break_off();
        }
        if !self.is_broken {
            for event in std::mem::take(&mut self.pending).into_keys() {
                self.report(Fault::Inserted { event });
            }
        }
        self.finish()
    }

    pub fn finish(mut self) -> Finding {
        let last = self
            .last
            .as_ref()
            .map(|(last, _)| last.clone())
            .unwrap_or_default();
        if self.is_broken {
            return self.finding;
        } else if last.purged_through != self.purged_through {
            self.report(Fault::Seal {
                number: last.purged_through.max(1),
                from_event: 1,
            });
        } else if last.key < self.trusted {
            // A retired key may have been stolen.
            self.report(Fault::OtherKey);
        }
        for (mark, _) in std::mem::take(&mut self.checkpoints) {
            self.report(Fault::CutOff {
                number: mark.number,
                last_event: mark.last_event,
            });
        }
        for (event, pending) in std::mem::take(&mut self.pending) {
            self.finding.unsealed += 1;
            if pending.is_cut {
                self.report(Fault::OnceCut { event });
            }
        }
        self.finding
    }

    fn break_off(&mut self) {
        if !std::mem::replace(&mut self.is_broken, true) {
            let (number, from_event) = match &self.last {
                Some((last, _)) => (last.number + 1, last.last_event + 1),
                None => (self.purged_through.max(1), 1),
            };
            self.report(Fault::Seal { number, from_event });
        }
    }

    fn report(&mut self, fault: Fault) {
        if self.finding.faults.len() < MOST_FAULTS {
            self.finding.faults.push(fault);
        }
    }
}
