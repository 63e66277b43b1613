# Any text file may be imported by a Corefile, so coreplan is given them all and picks out those that matter.
# `language: rust` cannot install from a workspace; `python` builds the wheel.
- id: coreplan-check
  name: coreplan check
  description: Checks each CoreDNS configuration that reads a changed file.
  entry: coreplan check --affected
  args: [--]
  language: python
  types: [text]
  require_serial: true

- id: coreplan-fmt
  name: coreplan fmt
  description: Formats the Corefiles and fragments in the changed files.
  entry: coreplan fmt --affected
  args: [--]
  language: python
  types: [text]
  require_serial: true

# These two run the coreplan on the PATH, so they compile nothing.
- id: coreplan-check-system
  name: coreplan check
  description: Checks each CoreDNS configuration that reads a changed file, with the installed coreplan.
  entry: coreplan check --affected
  args: [--]
  language: system
  types: [text]
  require_serial: true

- id: coreplan-fmt-system
  name: coreplan fmt
  description: Formats the Corefiles and fragments in the changed files, with the installed coreplan.
  entry: coreplan fmt --affected
  args: [--]
  language: system
  types: [text]
  require_serial: true
