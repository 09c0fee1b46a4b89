//! Lays stories out in columns, each to the right of all that it depends on.

use serde::Serialize;

use super::stories::Row;

/// More would be too small to read.
const MAX_STORIES: usize = 60;

#[derive(Serialize)]
pub(super) struct Graph {
    /// One for each story, in order.
    cells: Vec<Cell>,
    /// From a dependency to the story that needs it.
    edges: Vec<[Cell; 2]>,
    columns: usize,
    rows: usize,
}

#[derive(Clone, Copy, Serialize)]
struct Cell {
    column: usize,
    row: usize,
}

/// `None` if no story depends on another, or if there are too many.
pub(super) fn layout(stories: &[Row]) -> Option<Graph> {
    if stories.len() > MAX_STORIES {
        return None;
    }
    let mut edges = Vec::new();
    for (to, story) in stories.iter().enumerate() {
        let needed =
            story.depends_on.iter().filter_map(|id| stories.iter().position(|it| it.id == *id));
        edges.extend(needed.map(|from| [from, to]));
    }
    if edges.is_empty() {
        return None;
    }
    let mut columns = vec![0; stories.len()];
    // The bounds end the search where stories depend on each other in a circle.
    for _ in stories {
        for &[from, to] in &edges {
            columns[to] = columns[to].max(columns[from] + 1).min(stories.len() - 1);
        }
    }
    let cell = |(index, &column): (usize, &usize)| Cell {
        column,
        row: columns[..index].iter().filter(|other| **other == column).count(),
    };
    let cells: Vec<Cell> = columns.iter().enumerate().map(cell).collect();
    Some(Graph {
        edges: edges.iter().map(|ends| ends.map(|index| cells[index])).collect(),
        columns: cells.iter().map(|cell| cell.column + 1).max()?,
        rows: cells.iter().map(|cell| cell.row + 1).max()?,
        cells,
    })
}
