# The whole repository is linted, because some rules compare items and a deleted file breaks links.
- id: skillfoundry-lint
  name: skillfoundry lint
  description: Check that skills and agents load in every AI coding host, and are safe
  entry: skillfoundry lint
  language: rust
  pass_filenames: false
  always_run: true

- id: skillfoundry-lint-system
  name: skillfoundry lint
  description: The same, with the skillfoundry that is already on your PATH
  entry: skillfoundry lint
  language: system
  pass_filenames: false
  always_run: true
