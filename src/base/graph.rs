//! Cycles among things that depend on each other.

/// Cycles, each as the nodes along it. Every tangle gives at least one. `edges[n]` are `n`'s needs.
pub(crate) fn cycles(edges: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let mut needed_by = vec![Vec::new(); edges.len()];
    for (node, needs) in edges.iter().enumerate() {
        for need in needs {
            needed_by[*need].push(node);
        }
    }
    // Peel off what can be finished. Each node that is left needs another that is left.
    let mut unmet: Vec<usize> = edges.iter().map(Vec::len).collect();
    let mut free: Vec<usize> = (0..edges.len()).filter(|node| unmet[*node] == 0).collect();
    while let Some(node) = free.pop() {
        for &waiting in &needed_by[node] {
            unmet[waiting] -= 1;
            if unmet[waiting] == 0 {
                free.push(waiting);
            }
        }
    }
    let mut seen = vec![false; edges.len()];
    let mut found = Vec::new();
    for start in (0..edges.len()).filter(|node| unmet[*node] > 0) {
        let mut path = Vec::new();
        let mut next = Some(start);
        while let Some(node) = next.filter(|node| !seen[*node]) {
            seen[node] = true;
            path.push(node);
            next = edges[node].iter().copied().find(|need| unmet[*need] > 0);
        }
        if let Some(first) = path.iter().position(|node| Some(*node) == next) {
            found.push(path.split_off(first));
        }
    }
    found
}

/// "a → b → a".
pub(crate) fn describe<'a>(cycle: &[usize], name: impl Fn(usize) -> &'a str) -> String {
    cycle.iter().chain(&cycle[..1]).map(|node| name(*node)).collect::<Vec<_>>().join(" → ")
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_nodes_on_a_cycle_are_named() {
        let edges = [vec![1], vec![4, 2], vec![1], vec![3], vec![], vec![4, 4]];
        assert_eq!(super::cycles(&edges), [vec![1, 2], vec![3]]);
    }
}
