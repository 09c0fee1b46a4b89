//! Three-way merge of text. No I/O.
