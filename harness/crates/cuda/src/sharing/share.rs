//! Whether one more test fits on a device.

use crate::devices::Device;

/// What a test takes of each of its devices.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Share {
    /// How many tests, this one among them, may be on the device.
    pub sharers: usize,
    /// The memory that it has asked for.
    pub bytes: u64,
}

impl Share {
    /// Whether it can join the tests that are on `device`.
    pub fn fits(self, device: &Device, others: impl Iterator<Item = Self>) -> bool {
        let (mut count, mut total) = (1, self);
        for other in others {
            count += 1;
            total.sharers = total.sharers.min(other.sharers);
            total.bytes = total.bytes.saturating_add(other.bytes);
        }
        count == 1
            || (count <= total.sharers && total.bytes <= device.bytes && !device.is_exclusive)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_strictest_test_the_memory_and_the_compute_mode_each_set_a_limit() {
        let fits = |is_exclusive, shares: &[(usize, u64)]| {
            let (id, uuid, name) = Default::default();
            let device = Device { id, uuid, name, capability: 90, bytes: 10, is_exclusive };
            let mut shares = shares.iter().map(|&(sharers, bytes)| Share { sharers, bytes });
            shares.next().unwrap().fits(&device, shares)
        };
        assert!(fits(false, &[(3, 4), (3, 6), (4, 0)]) && fits(true, &[(1, 0)]));
        assert!(!fits(false, &[(4, 0), (1, 0)]) && !fits(false, &[(1, 0), (4, 0)]));
        assert!(!fits(false, &[(4, 5), (4, 6)]));
        assert!(!fits(true, &[(4, 0), (4, 0)]));
    }
}
