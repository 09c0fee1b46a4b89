//! Names and tokens that nobody can guess.

/// Hex digits from the system's random source.
pub(crate) fn random_id(digits: usize) -> String {
    let mut bytes = vec![0; digits];
    getrandom::fill(&mut bytes).expect("the system has a random source");
    bytes.iter().filter_map(|byte| char::from_digit(u32::from(byte % 16), 16)).collect()
}
