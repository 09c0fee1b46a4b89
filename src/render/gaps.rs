//! Collects what hosts cannot do with one item, so that each gap is one warning for all of them.

use std::collections::BTreeMap;

use super::targets::Targets;
use crate::model::gap::Gap;
use crate::model::warning::{HostRef, Warning};

#[derive(Default)]
pub(crate) struct Gaps(BTreeMap<Gap, Vec<HostRef>>);

impl Gaps {
    pub(crate) fn add(&mut self, hosts: &[HostRef], gap: Gap) {
        let known = self.0.entry(gap).or_default();
        for host in hosts {
            if !known.contains(host) {
                known.push(host.clone());
            }
        }
    }

    /// Reports each chosen host that is not among `served`.
    pub(crate) fn add_unserved<'a>(
        &mut self,
        targets: &Targets,
        served: impl Iterator<Item = &'a HostRef>,
    ) {
        let served: Vec<&HostRef> = served.collect();
        for target in &targets.0 {
            if !served.iter().any(|host| host.id == target.platform.id) {
                self.add(&[(&target.platform).into()], Gap::Unsupported);
            }
        }
    }

    pub(crate) fn into_warnings(self) -> Vec<Warning> {
        let gaps = self.0.into_iter().filter(|(_, hosts)| !hosts.is_empty());
        gaps.map(|(gap, hosts)| Warning::Gap { hosts, gap }).collect()
    }
}
