//! Detects renames: pairs each text that is gone with the new text that resembles it.

use std::collections::HashMap;

/// The share of the larger text that two close texts have in common.
const CLOSE_PERCENT: usize = 70;
/// A text that resembles this many others has no single match worth trusting.
const MAX_CANDIDATES: usize = 64;

/// Pairs each gone text with its only close match among the new ones, when it is also that one's
/// only close match. An identical text beats merely close ones, and blank texts never pair.
/// The pairs are indexes, in the order of `gone`.
pub(crate) fn pair_up(gone: &[&str], new: &[&str]) -> Vec<(usize, usize)> {
    let mut holders: HashMap<&str, [Vec<usize>; 2]> = HashMap::new();
    for (side, texts) in [gone, new].into_iter().enumerate() {
        for (at, text) in texts.iter().enumerate().filter(|(_, text)| !text.trim().is_empty()) {
            holders.entry(text).or_default()[side].push(at);
        }
    }
    let mut pairs = Vec::new();
    let mut gone_left = Vec::new();
    let mut new_left = Vec::new();
    for [gone, new] in holders.into_values() {
        match (&gone[..], &new[..]) {
            (&[gone], &[new]) => pairs.push((gone, new)),
            (_, []) => gone_left.extend(gone),
            ([], _) => new_left.extend(new),
            _ => {}
        }
    }
    let gone = Index::new(gone, gone_left);
    let new = Index::new(new, new_left);
    for text in &gone.texts {
        if let Some(found) = new.only_match(text)
            && gone.only_match(found).is_some_and(|back| back.at == text.at)
        {
            pairs.push((text.at, found.at));
        }
    }
    pairs.sort_unstable();
    pairs
}

/// A text as a bag of non-blank lines, each weighing its length times its count.
struct Bag<'a> {
    at: usize,
    lines: HashMap<&'a str, usize>,
    weight: usize,
}

impl<'a> Bag<'a> {
    fn new(at: usize, text: &'a str) -> Self {
        let mut lines = HashMap::new();
        for line in text.lines().map(str::trim).filter(|line| !line.is_empty()) {
            *lines.entry(line).or_default() += line.len();
        }
        Bag { at, weight: lines.values().sum(), lines }
    }

    fn is_close(&self, other: &Bag) -> bool {
        let suffices = |shared| shared * 100 >= self.weight.max(other.weight) * CLOSE_PERCENT;
        let shared = |(line, weight): (&&str, &usize)| Some(*other.lines.get(line)?.min(weight));
        suffices(self.weight.min(other.weight))
            && suffices(self.lines.iter().filter_map(shared).sum())
    }
}

struct Index<'a> {
    texts: Vec<Bag<'a>>,
    holders: HashMap<&'a str, Vec<usize>>,
}

impl<'a> Index<'a> {
    fn new(all: &[&'a str], chosen: Vec<usize>) -> Self {
        let texts: Vec<_> = chosen.into_iter().map(|at| Bag::new(at, all[at])).collect();
        let mut holders: HashMap<_, Vec<_>> = HashMap::new();
        for (position, text) in texts.iter().enumerate() {
            for line in text.lines.keys() {
                holders.entry(*line).or_default().push(position);
            }
        }
        Index { texts, holders }
    }

    fn only_match(&self, text: &Bag) -> Option<&Bag<'a>> {
        let holders = |line: &str| self.holders.get(line).map_or(&[][..], Vec::as_slice);
        let mut lines: Vec<_> = text.lines.iter().collect();
        lines.sort_by_cached_key(|(line, _)| (holders(line).len(), **line));
        // A close match can't lack all of the rarest lines, so only their holders are compared.
        let mut candidates = Vec::new();
        let mut unseen = text.weight;
        for (line, weight) in lines {
            if unseen * 100 < text.weight * CLOSE_PERCENT {
                break;
            }
            unseen -= weight;
            for holder in holders(line) {
                if !candidates.contains(holder) {
                    candidates.push(*holder);
                }
                if candidates.len() > MAX_CANDIDATES {
                    return None;
                }
            }
        }
        let mut close =
            candidates.iter().map(|at| &self.texts[*at]).filter(|other| text.is_close(other));
        match (close.next(), close.next()) {
            (Some(only), None) => Some(only),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::pair_up;

    /// Ten lines of one length, the first `changed` of which carry `mark`.
    fn text(topic: &str, changed: usize, mark: char) -> String {
        let line = |at| format!("{topic} {at} {}\n", if at < changed { mark } else { '-' });
        (0..10).map(line).collect()
    }

    #[test]
    fn only_mutual_single_matches_pair() {
        let a = &*text("a", 0, '-');
        let b = &*text("b", 0, '-');
        let (a1, a3, a4) = (&*text("a", 1, 'x'), &*text("a", 3, 'y'), &*text("a", 4, 'z'));
        let (b1, spaced) = (&*text("b", 1, 'x'), &*a.replace('\n', "\n\n"));
        let longer = &*format!("{a}{b}");
        let check = |name: &str, gone: &[&str], new: &[&str], pairs: &[(usize, usize)]| {
            assert_eq!(pair_up(gone, new), pairs, "{name}");
        };
        check("close", &[a, b], &[b1, a3], &[(0, 1), (1, 0)]);
        check("too different", &[a], &[a4], &[]);
        check("a small part of the other", &[a], &[longer], &[]);
        check("blank lines weigh nothing", &[a], &[spaced], &[(0, 0)]);
        check("two close new texts", &[a], &[a1, a3], &[]);
        check("two close gone texts", &[a1, a3], &[a], &[]);
        check("identical beats close", &[a], &[a1, a], &[(0, 1)]);
        check("an identical pair is no rival", &[a, a1], &[a3, a], &[(0, 1), (1, 0)]);
        check("two identical", &[a], &[a, a, a1], &[]);
        check("blank", &["", "\n"], &["", "\n"], &[]);
    }

    #[test]
    fn shared_boilerplate_hides_no_match() {
        let boilerplate = text("license", 0, '-');
        let texts = |changed| -> Vec<String> {
            (0..500).map(|n| text(&format!("topic {n}"), changed, 'x') + &boilerplate).collect()
        };
        let gone = texts(0);
        let new = texts(2);
        let [gone, new] = [&gone, &new].map(|all| all.iter().map(|t| &**t).collect::<Vec<_>>());
        assert_eq!(pair_up(&gone, &new), (0..500).map(|n| (n, n)).collect::<Vec<_>>());
    }
}
