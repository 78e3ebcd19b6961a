//! The same fabric with other 16-bit IDs, to find out whether those would do better.

use super::{Device, Fabric};

/// The domains that endpoints may have. Domain 0 may be local on a CPS, and the groups take 0xfe.
const DOMAINS: std::ops::Range<u16> = 1..0xfe;

impl Fabric {
    /// All IDs in domain 0. None if they are too many for one domain.
    pub(crate) fn in_one_domain(&self) -> Option<Self> {
        let (mut fabric, mut free) = (self.clone(), 0..0xff);
        for endpoint in &mut fabric.endpoints {
            for id in [&mut endpoint.id].into_iter().chain(&mut endpoint.more_ids) {
                *id = free.next()?;
            }
        }
        for group in &mut fabric.groups {
            group.id = free.next()?;
        }
        Some(fabric)
    }

    /// The endpoints of each switch spread over several domains, with low bytes that all differ.
    /// None if there are too few domains for that.
    pub(crate) fn in_small_domains(&self) -> Option<Self> {
        const MOST_FOR_A_SWITCH: usize = 8;
        let mut residents: Vec<Vec<Device>> = vec![Vec::new(); self.device_count()];
        for endpoint in self.endpoints() {
            let mut beside = self.outputs(endpoint).map(|link| self.head(link).device);
            let only = beside.next().filter(|&first| beside.all(|other| other == first));
            residents[only.unwrap_or(endpoint).index()].push(endpoint);
        }
        residents.retain(|it| !it.is_empty());
        let each = (DOMAINS.len() / residents.len().max(1)).min(MOST_FOR_A_SWITCH);
        let first_group = 0xff_u16.checked_sub(self.groups.len().try_into().ok()?)?;
        if each < 2 {
            return None;
        }
        let mut fabric = self.clone();
        for (home, endpoints) in residents.iter().enumerate() {
            let mut low_bytes = 0..first_group;
            for (place, &endpoint) in endpoints.iter().enumerate() {
                let domain = DOMAINS.start + (home * each + place % each) as u16;
                let endpoint = &mut fabric.endpoints[self.endpoint_index(endpoint)];
                for id in [&mut endpoint.id].into_iter().chain(&mut endpoint.more_ids) {
                    *id = domain << 8 | low_bytes.next()?;
                }
            }
        }
        for (group, low_byte) in fabric.groups.iter_mut().zip(first_group..) {
            group.id = DOMAINS.end << 8 | low_byte;
        }
        Some(fabric)
    }
}
