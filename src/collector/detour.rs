//! Doing without young collections for a while, when they cost more than marking the whole heap.
//! That is so for a host that keeps rewriting old objects, however few new ones survive.

/// What it costs the host, in seconds, to allocate a byte among old objects and not in a small eden.
const LOCALITY_COST: f64 = 0.3e-9;
/// With fewer logged cards than one for this many bytes of eden, a slow pause has some other cause.
const BYTES_PER_CARD: usize = 1024;
/// How many times as costly young collections must be, beyond that.
const MARGIN: f64 = 1.5;
/// The full collections before young ones are tried again. Each try in vain doubles it.
const LEAST_PATIENCE: usize = 4;
const MOST_PATIENCE: usize = 64;

#[derive(Default)]
pub(super) struct Detour {
    /// The seconds that each of the last two young collections took for a byte of eden.
    young_costs: [f64; 2],
    /// The same for the last full collection, and the bytes that it left free.
    full_cost: Option<f64>,
    patience: usize,
    fulls_left: usize,
    /// The share of eden that survived the first full collection of the detour.
    first_survival: Option<f64>,
}

impl Detour {
    pub fn learn_young(&mut self, seconds: f64, allocated: usize, cards: usize) {
        let cost =
            if cards * BYTES_PER_CARD > allocated { seconds / allocated as f64 } else { 0.0 };
        self.young_costs = [self.young_costs[1], cost];
    }

    /// Whether one should start now, with a full collection. One slow pause is no reason.
    pub fn is_due(&self) -> bool {
        let young_cost = self.young_costs[0].min(self.young_costs[1]);
        self.full_cost.is_some_and(|full_cost| young_cost > MARGIN * full_cost + LOCALITY_COST)
    }

    pub fn is_under_way(&self) -> bool {
        self.fulls_left != 0
    }

    /// `cost` is `None` if the heap must keep to young collections.
    pub fn learn_full(&mut self, cost: Option<f64>, survival: f64) {
        if self.is_due() {
            self.patience = (2 * self.patience).clamp(LEAST_PATIENCE, MOST_PATIENCE);
            (self.fulls_left, self.first_survival) = (self.patience, None);
        } else if !self.is_under_way()
            || survival < *self.first_survival.get_or_insert(survival) / 2.0
        {
            (self.fulls_left, self.patience) = (0, 0); // The host has gone on to other work.
        } else {
            self.fulls_left -= 1;
        }
        if cost.is_none() {
            self.fulls_left = 0;
        }
        (self.full_cost, self.young_costs) = (cost, [0.0; 2]);
    }
}

#[test]
fn detours_lengthen_while_young_collections_stay_costly_and_end_when_the_host_changes() {
    let (mut detour, cost) = (Detour::default(), Some(0.2e-9));
    detour.learn_full(cost, 0.2);
    let mut length = |survivals: &mut dyn Iterator<Item = f64>| {
        detour.learn_young(2e-3, 1_000_000, 5000);
        assert!(!detour.is_due());
        detour.learn_young(2e-3, 1_000_000, 5000);
        assert!(detour.is_due());
        detour.learn_full(cost, 0.2);
        1 + survivals
            .take_while(|&survival| {
                detour.learn_full(cost, survival);
                detour.is_under_way()
            })
            .count()
    };
    assert_eq!([(); 6].map(|()| length(&mut std::iter::repeat(0.2))), [4, 8, 16, 32, 64, 64]);
    assert_eq!(length(&mut [0.2, 0.15, 0.05, 0.05].into_iter()), 3);
    assert_eq!(length(&mut std::iter::repeat(0.2)), 4);
}
