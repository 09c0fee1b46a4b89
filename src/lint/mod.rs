//! Rules that say whether an item will load in every host.
