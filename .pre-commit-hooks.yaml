- id: vhd-check
  name: vhd check
  description: Report every error in each spec.
  entry: vhd check
  language: python
  files: \.vhd$

- id: vhd-fmt
  name: vhd fmt --check
  description: Fail if a spec is not in the standard layout.
  entry: vhd fmt --check
  language: python
  files: \.vhd$

# Specs are meant to change, so this one shows every change and fails only on those in `args`.
- id: vhd-diff
  name: vhd diff
  description: Say what each edit since the last commit means.
  entry: vhd diff HEAD
  args: [--fail-on, visibility]
  language: python
  files: \.vhd$
  pass_filenames: false
  verbose: true
