//! Ranking texts by relevance.
